"""Lines for the user, on stderr."""

import sys


def report(message: object) -> None:
    """Print one line above any progress bar. Control characters in file names are shown, not obeyed."""
    from tqdm import tqdm

    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(message))
    tqdm.write(f"uvkit: {line}", file=sys.stderr)
