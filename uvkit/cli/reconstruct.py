"""`uvkit reconstruct`."""

import tempfile
import warnings
from argparse import Namespace, _SubParsersAction
from pathlib import Path

from uvkit.cli.messages import report
from uvkit.errors import InputError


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
    from uvkit.apis.jobs import Job, photos_in
    from uvkit.io.images import read_photo

    # Pillow warns about large pictures and broken metadata; neither is the user's to mend.
    warnings.filterwarnings("ignore", module="PIL")
    reconstructor = Reconstructor(
        options.config, completer=options.completer, texture_size=options.texture_size, device=options.device
    )
    failed, paths = False, []
    for given in options.inputs:
        try:
            paths += photos_in(given)
        except InputError as error:
            report(error)
            failed = True
    mask = options.mask and read_photo(options.mask)
    job = Job(reconstructor, paths, options.out, options.format, options.all_faces, mask, options.seed)
    for outcome in tqdm(job, unit="photo", disable=len(job) < 2 or None):
        path, folders = outcome.path, outcome.folders
        if outcome.error:
            report(outcome.error)
            failed = True
        if outcome.faces_in_photo > len(folders):
            report(f"{path}: has {outcome.faces_in_photo} faces; took the largest (--all-faces takes them all)")
        if folders and folders[0].name not in (path.stem, f"{path.stem}_0"):
            report(f"{path}: written to {folders[0]}, as its own name is not free")
    return int(failed)
