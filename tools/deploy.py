"""The same as `uvkit deploy`."""

import sys

from uvkit.cli import main

if __name__ == "__main__":
    sys.exit(main(["deploy", *sys.argv[1:]]))
