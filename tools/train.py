"""The same as `uvkit train`."""

import sys

from uvkit.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
