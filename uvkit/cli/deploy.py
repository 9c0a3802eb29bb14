"""`uvkit deploy`."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path

from uvkit.cli.messages import report


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("deploy", help="export networks to ONNX or TensorRT")
    parser.add_argument(
        "config", type=Path, metavar="CONFIG", help="a training config, or a pipeline for all its networks"
    )
    parser.add_argument("checkpoint", nargs="?", type=Path, metavar="CHECKPOINT", help="default: the shipped weights")
    parser.add_argument("--backend", choices=["onnx", "tensorrt"], default="onnx", help="default: onnx")
    parser.add_argument("-o", "--out", required=True, type=Path, metavar="DIR", help="what --engine then takes")
    parser.add_argument("--precision", choices=["fp32", "fp16"], help="default: fp32 for onnx, fp16 for tensorrt")
    parser.add_argument(
        "--photos", nargs="+", type=Path, default=[], metavar="PHOTO", help="to check on; default: renders"
    )
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from uvkit.deploy import deploy
    from uvkit.io.images import read_photo

    photos = [read_photo(path) for path in options.photos]
    done = deploy(options.config, options.out, options.checkpoint, options.backend, options.precision, photos)
    for exported in done.values():
        agreement = ", ".join(f"{db:g} dB on {runtime}" for runtime, db in exported.agreement_db.items())
        print(f"{options.out / exported.file}: {exported.precision}; agrees with torch to {agreement}")
        if exported.built_for and "tensorrt" not in exported.agreement_db:
            report(f"{exported.file} was built but not run, as there is no GPU here; only its ONNX file is checked")
