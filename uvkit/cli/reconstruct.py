"""`uvkit reconstruct`."""

import os
import tempfile
from argparse import Namespace, _SubParsersAction
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from uvkit.cli.messages import report
from uvkit.cli.options import add_batch_size, add_pipeline_options, pipeline_options, positive
from uvkit.errors import ConfigError, InputError

if TYPE_CHECKING:
    from uvkit.apis.jobs import Job, Outcome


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
    parser.add_argument("--fuse", action="store_true", help="one head from all the photos and videos, of one person")
    parser.add_argument(
        "--delight", action="store_true", default=None, help="take the photo's light out; a lit material"
    )
    add_pipeline_options(parser)
    add_batch_size(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--force", action="store_true", help="redo the photos that an earlier run finished")
    parser.add_argument("--processes", type=positive, metavar="N", help="default: by the cores and the size of the job")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    from uvkit.io.atomic import writing

    if options.fuse and (options.all_faces or options.mask):
        raise ConfigError("--fuse makes one head from several pictures, so it takes neither --all-faces nor --mask")
    with writing(options.out):
        options.out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=options.out).close()

    from uvkit.apis.jobs import Job, Outcome
    from uvkit.apis.processes import shard, wait_for_other_shards
    from uvkit.io.images import read_photo
    from uvkit.io.results import photos_in

    paths, refused = [], []
    for given in options.inputs:
        try:
            paths += photos_in(given, videos=options.fuse)
        except InputError as error:
            refused.append(Outcome(given, error=error))
    rank, shards = shard()
    if options.device == "cuda" and "LOCAL_RANK" in os.environ:
        options.device = f"cuda:{os.environ['LOCAL_RANK']}"
    job = Job(
        pipeline_options(options, "completer", "texture_size", "delight", "batch_size"),
        paths,
        options.out,
        options.format,
        options.all_faces,
        options.mask and read_photo(options.mask),
        options.seed,
        options.force,
        (rank, shards),
        options.processes,
    )
    if options.fuse:
        return int(not rank and _fuse(job, refused))
    if shards > 1:
        report(f"shard {rank} of {shards} takes {len(job)} of the {len(paths)} photos")
    name = "report.jsonl" if shards == 1 else f"report-{rank}.jsonl"
    failed = _each(job, [] if rank else refused, options.out / name if len(paths) + len(refused) > 1 else None)
    wait_for_other_shards()
    return int(failed)


def _each(job: "Job", refused: Iterable["Outcome"], report_path: Path | None) -> bool:
    from itertools import chain

    from tqdm import tqdm

    from uvkit.io.reports import add_to_report

    failed, skipped = False, 0
    for outcome in chain(refused, tqdm(job, unit="photo", disable=len(job) < 2 or None)):
        path, folders, faces = outcome.path, outcome.folders, outcome.faces_in_photo
        failed, skipped = failed or bool(outcome.error), skipped + outcome.skipped
        if outcome.error:
            report(outcome.error)
        if faces > len(folders):
            report(f"{path}: has {faces} faces; took the largest (--all-faces takes them all)")
        if folders and folders[0].name not in (path.stem, f"{path.stem}_0"):
            report(f"{path}: written to {folders[0]}, as its own name is not free")
        if report_path:
            status = "failed" if outcome.error else "skipped" if outcome.skipped else "done"
            names, error = [folder.name for folder in folders], outcome.error and str(outcome.error)
            add_to_report(report_path, input=str(path), status=status, folders=names, faces=faces, error=error)
    if skipped:
        print(f"{skipped} of {len(job)} were finished already, and were skipped (--force redoes them)")
    return failed


def _fuse(job: "Job", refused: list["Outcome"]) -> bool:
    for outcome in refused:
        report(outcome.error)
    if not job.paths:
        return True
    folder, uses = job.fuse()
    left_out = [use for use in uses if use.outcome == "left out"]
    for use in left_out:
        report(f"{use.name}: left out; {use.reason}")
    print(f"{folder}: from {sum(use.outcome == 'used' for use in uses)} of {len(uses)} pictures")
    return bool(refused) or any(use.error for use in left_out)
