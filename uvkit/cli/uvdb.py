"""`uvkit build-uvdb`."""

from argparse import Namespace, _SubParsersAction
from collections import Counter
from pathlib import Path

from uvkit.cli.messages import report
from uvkit.errors import InputError

_LINES = 20


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("build-uvdb", help="make complete UV maps to train completers on")
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="holds one subfolder, video or scan a person; or Multi-PIE"
    )
    parser.add_argument("-o", "--out", required=True, type=Path, help="the UV set; a second run goes on with it")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from uvkit.apis.uvdb import build_uv_set

    uv_set = build_uv_set(options.folder, options.out)
    for rejection in uv_set.rejected[:_LINES]:
        report(f"{rejection.source}: {rejection.reason}")
    if not uv_set.maps:
        raise InputError(f"{options.folder}: gave no map")
    people = Counter(uv_set.splits[person] for person in {entry.person for entry in uv_set.maps})
    print(
        f"{len(uv_set.maps)} maps of {people.total()} people ({people['train']} train, {people['val']} val, "
        f"{people['test']} test). {len(uv_set.rejected)} pictures were rejected; index.json lists them all."
    )
