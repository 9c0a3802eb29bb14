"""`uvkit reconstruct`."""

import tempfile
from argparse import Namespace, _SubParsersAction
from pathlib import Path

from uvkit.cli.messages import report
from uvkit.errors import InputError, OutputError


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser(
        "reconstruct", help="turn photos into heads", description="Write OUT/<stem>/ for each photo."
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    parser.add_argument("-o", "--out", required=True, type=Path, help="the folder to write into")
    parser.add_argument("--format", nargs="+", choices=["glb", "obj"], default=["glb"], help="default: glb")
    parser.add_argument(
        "--completer", metavar="NAME", help="what fills the unseen texture; see `uvkit list completers`"
    )
    parser.add_argument("--texture-size", type=int, metavar="N", help="128 to 4096; default: 1024")
    parser.add_argument("--all-faces", action="store_true", help="a head for every face, not only the largest")
    parser.add_argument(
        "--mask", type=Path, metavar="FILE", help="a picture of the photo's size, black where it is not to be used"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="a pipeline config in place of the default")
    parser.add_argument("--device", default="cpu", metavar="D", help="the torch device of the networks; default: cpu")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    from uvkit.io.atomic import writing

    with writing(options.out):
        options.out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=options.out).close()

    from tqdm import tqdm

    from uvkit.apis import Reconstructor
    from uvkit.apis.jobs import Destinations, photos_in, source_of
    from uvkit.io.images import read_photo

    reconstructor = Reconstructor(
        options.config, completer=options.completer, texture_size=options.texture_size, device=options.device
    )
    mask = options.mask and read_photo(options.mask)
    destinations = Destinations(options.out, options.all_faces)

    def reconstruct(path: Path) -> None:
        photo = read_photo(path)
        source, folders = source_of(path, photo), list[Path]()
        for i, head in enumerate(reconstructor.heads(photo, all_faces=options.all_faces, mask=mask, seed=options.seed)):
            folders = folders or destinations.claim(path, source, head.faces_in_photo)
            head.save_folder(folders[i], options.format, source=source)
        if head.faces_in_photo > len(folders):
            report(f"{path}: has {head.faces_in_photo} faces; took the largest (--all-faces takes them all)")
        if folders[0].name not in (path.stem, f"{path.stem}_0"):
            report(f"{path}: written to {folders[0]}, as its own name is not free")

    failed = False
    paths: dict[Path, None] = {}
    for given in options.inputs:
        try:
            paths |= dict.fromkeys(photos_in(given))
        except InputError as error:
            report(error)
            failed = True
    for path in tqdm(paths, unit="photo", disable=len(paths) < 2 or None):
        try:
            reconstruct(path)
        except (InputError, OutputError) as error:
            report(error)
            failed = True
    return int(failed)
