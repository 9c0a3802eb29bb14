"""The same as `uvkit test`."""

import sys

from uvkit.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
