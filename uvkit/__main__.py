import sys

from uvkit.cli import program

sys.exit(program())
