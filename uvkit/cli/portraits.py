"""`uvkit frontalise`, `uvkit interpolate` and `uvkit edit`."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

from uvkit.cli.messages import report
from uvkit.cli.options import add_pipeline_options, pipeline_options, positive
from uvkit.errors import InputError

_ROW = ".png or .jpg: side by side; .gif or .webp: a loop; a folder: one PNG each"


def add_commands(commands: _SubParsersAction) -> None:
    frontalise = commands.add_parser("frontalise", help="draw faces from the front")
    frontalise.add_argument("inputs", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    frontalise.add_argument(
        "--method", choices=["render", "projection"], default="render", help="projection: through a face generator"
    )
    _add_common(frontalise, "the folder that gets <stem>.png for each photo", run_frontalise)
    interpolate = commands.add_parser("interpolate", help="go from a photo's pose to the front, or to another person")
    interpolate.add_argument("photo", type=Path, metavar="PHOTO")
    interpolate.add_argument("other", nargs="?", type=Path, metavar="OTHER_PHOTO")
    interpolate.add_argument("--steps", type=positive, default=7, metavar="N", help="default: 7")
    _add_common(interpolate, _ROW, run_interpolate)
    edit = commands.add_parser("edit", help="change an attribute of a frontalised face")
    edit.add_argument("photo", type=Path, metavar="PHOTO")
    edit.add_argument("attribute", metavar="ATTRIBUTE", help="age, gender or smile; or one of --directions")
    edit.add_argument(
        "--by", nargs="+", type=float, default=[-2, -1, 0, 1, 2], metavar="AMOUNT", help="default: -2 to 2"
    )
    edit.add_argument("--directions", type=Path, metavar="FILE", help="from tools/fit_directions.py, or a .npy")
    _add_common(edit, _ROW, run_edit)


def _add_common(parser: ArgumentParser, out: str, run: Any) -> None:
    parser.add_argument("-o", "--out", required=True, type=Path, help=out)
    parser.add_argument("--size", type=int, default=512, metavar="N", help="pixels a side; default: 512")
    parser.add_argument("--completer", metavar="NAME", help="what fills the unseen texture")
    add_pipeline_options(parser)
    parser.set_defaults(run=run)


def _portraitist(options: Namespace) -> Any:
    from uvkit.apis.portraits import Portraitist

    return Portraitist(**pipeline_options(options, "size", "completer"))


def run_frontalise(options: Namespace) -> int:
    from itertools import count

    from tqdm import tqdm

    from uvkit.apis.folders import stem_of
    from uvkit.io.atomic import write_files
    from uvkit.io.images import encode_png, read_file
    from uvkit.io.results import photos_in

    portraitist, errors, paths = _portraitist(options), 0, list[Path]()
    for given in options.inputs:
        try:
            paths += photos_in(given)
        except InputError as error:
            report(error)
            errors += 1
    for path in tqdm(dict.fromkeys(paths), unit="photo", disable=len(paths) < 2 or None):
        try:
            png = encode_png(portraitist.frontalise(path, project=options.method == "projection"))
        except InputError as error:
            report(error)
            errors += 1
            continue
        # A file of that name may be the photo itself, or another's result.
        names = (options.out / f"{stem_of(path)}{f'-{number}' * (number > 1)}.png" for number in count(1))
        target = next(name for name in names if not name.exists() or (name.is_file() and read_file(name) == png))
        write_files(options.out, {target.name: png})
        if target.stem != path.stem:
            report(f"{path}: written to {target}, as its own name is not free")
    return int(bool(errors))


def run_interpolate(options: Namespace) -> None:
    from uvkit.apis.render import picture_kind, write_pictures

    picture_kind(options.out)
    pictures = _portraitist(options).interpolate(options.photo, options.other, options.steps)
    write_pictures(options.out, {f"step_{step}": picture for step, picture in enumerate(pictures)}.items())


def run_edit(options: Namespace) -> None:
    from uvkit.apis.render import picture_kind, write_pictures
    from uvkit.io.directions import SHIPPED_DIRECTIONS

    picture_kind(options.out)
    directions = options.directions or SHIPPED_DIRECTIONS
    pictures = _portraitist(options).edit(options.photo, options.attribute, options.by, directions)
    write_pictures(options.out, zip((f"by_{by:g}" for by in options.by), pictures, strict=True))
