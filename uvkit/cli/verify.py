"""`uvkit verify` and `uvkit search`."""

import json
from argparse import ArgumentParser, Namespace, _SubParsersAction
from dataclasses import asdict
from pathlib import Path
from typing import Any

from uvkit.cli.messages import printable, report
from uvkit.cli.options import add_pipeline_options, pipeline_options, positive


def add_commands(commands: _SubParsersAction) -> None:
    verify = commands.add_parser("verify", help="say whether two photos show one person")
    verify.add_argument("first", type=Path, metavar="PHOTO_A")
    verify.add_argument("second", type=Path, metavar="PHOTO_B")
    _add_common(verify)
    verify.set_defaults(run=run_verify)
    search = commands.add_parser("search", help="find a face among the photos of a folder")
    search.add_argument("photo", type=Path, metavar="PHOTO")
    search.add_argument("folder", type=Path, metavar="FOLDER")
    search.add_argument("--top", type=positive, default=5, metavar="N", help="how many to list; default: 5")
    _add_common(search)
    search.set_defaults(run=run_search)


def _add_common(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--matcher", metavar="NAME", help="see `uvkit list matchers`; default: blend")
    parser.add_argument(
        "--false-accept-rate",
        type=float,
        default=0.01,
        metavar="R",
        help="sets the threshold: 0.01 (default) or 0.001",
    )
    parser.add_argument("--threshold", type=float, metavar="T", help="in place of the calibrated one")
    parser.add_argument(
        "--largest", action="store_true", help="take the largest of several faces, in place of refusing"
    )
    add_pipeline_options(parser)


def _verifier(options: Namespace) -> Any:
    from uvkit.apis import Verifier

    return Verifier(**pipeline_options(options, "matcher", "false_accept_rate", "threshold", "largest"))


def _line(verdict: Any) -> str:
    return (
        f"{'same person' if verdict.same else 'no match'}: score {verdict.score:.3f}, threshold {verdict.threshold:.3f}"
    )


def run_verify(options: Namespace) -> None:
    verdict = _verifier(options)(options.first, options.second)
    print(json.dumps(asdict(verdict)) if options.json else _line(verdict))


def run_search(options: Namespace) -> int:
    found = _verifier(options).search(options.photo, options.folder)
    for error in found.refused:
        report(error)
    best = found.matches[: options.top]
    if options.json:
        print(json.dumps([{"photo": str(path), **asdict(verdict)} for path, verdict in best]))
    else:
        for path, verdict in best:
            print(f"{printable(path)}: {_line(verdict)}")
    return int(bool(found.refused))
