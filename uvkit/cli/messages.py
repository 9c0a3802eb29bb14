"""Lines for the user."""

import sys


def printable(message: object) -> str:
    """Control characters in file names are shown, not obeyed."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(message))


def report(message: object) -> None:
    """Print one line on stderr, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(f"uvkit: {printable(message)}", file=sys.stderr)
