"""The `uvkit` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import argparse
import gc
import sys
from collections.abc import Sequence

from uvkit import __version__
from uvkit.cli import app, benchmark, deploy, listing, portraits, reconstruct, render, training, uvdb, verify
from uvkit.cli.messages import report
from uvkit.errors import UVKitError


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="uvkit", description="A rigged, textured 3D head from one photo.")
    parser.add_argument("--version", action="version", version=f"uvkit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (reconstruct, render, verify, portraits, app, listing, uvdb, training, deploy, benchmark):
        module.add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        return options.run(options) or 0
    except UVKitError as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 130


def program() -> int:
    """`main` as a process of its own. Collecting garbage among torch's half a million objects costs it a second."""
    gc.set_threshold(200_000, 50, 100)
    try:
        return main()
    finally:
        gc.freeze()
