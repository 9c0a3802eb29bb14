"""`uvkit render` and `uvkit transfer`, which read a result folder."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path

from uvkit.errors import ConfigError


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
    transfer = commands.add_parser("transfer", help="carry a head's texture to another model's UV layout")
    transfer.add_argument("result", type=Path, metavar="OUT/STEM", help="a folder that `uvkit reconstruct` wrote")
    transfer.add_argument("--to", required=True, metavar="NAME", help="ict, bfm or flame")
    transfer.add_argument("--model", required=True, type=Path, metavar="PATH", help="that model's file or folder")
    transfer.add_argument("--uv", type=Path, metavar="FILE", help="for flame: its template .obj, or its texture .npz")
    transfer.add_argument("-o", "--out", required=True, type=Path, help=".png: the texture; .obj: the mesh wearing it")
    transfer.set_defaults(run=run_transfer)


def run(options: Namespace) -> None:
    from uvkit.apis import render_result

    render_result(options.result, options.out, options.yaw, options.size)


def run_transfer(options: Namespace) -> None:
    from uvkit.apis.transfer import transfer_result

    if options.to == "flame" and not options.uv:
        raise ConfigError("FLAME's model file holds no UV layout; name its template .obj with --uv")
    head_model = {"type": options.to, "path": options.model} | ({"uv": options.uv} if options.uv else {})
    transfer_result(options.result, head_model, options.out)
