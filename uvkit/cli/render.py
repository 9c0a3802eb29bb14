"""`uvkit render`."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("render", help="draw stills or a turntable of a head")
    parser.add_argument("result", type=Path, metavar="OUT/STEM", help="a folder that `uvkit reconstruct` wrote")
    parser.add_argument(
        "-o",
        "--out",
        required=True,
        type=Path,
        metavar="PATH",
        help=".png or .jpg: the yaws side by side; .gif or .webp: a turntable; a folder: one PNG for each yaw",
    )
    parser.add_argument("--yaw", nargs="+", type=float, metavar="DEG", help="positive turns the nose to the right")
    parser.add_argument("--size", type=int, default=512, metavar="N", help="pixels a side; default: 512")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from uvkit.apis import render_result

    render_result(options.result, options.out, options.yaw, options.size)
