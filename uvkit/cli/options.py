"""Options that several commands share."""

import warnings
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_pipeline_options(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a pipeline config in place of the default")
    parser.add_argument("--engine", type=Path, metavar="DIR", help="run the networks that `uvkit deploy` wrote there")
    parser.add_argument("--device", default="cpu", metavar="D", help="a torch device, such as cuda; default: cpu")


def add_batch_size(parser: ArgumentParser) -> None:
    parser.add_argument("--batch-size", type=positive, metavar="N", help="faces at once on a GPU; default: 32")


def pipeline_options(options: Namespace, *more: str) -> dict[str, Any]:
    # Pillow warns about large pictures and broken metadata; neither is the user's to mend.
    warnings.filterwarnings("ignore", module="PIL")
    return {name: getattr(options, name) for name in ("config", "engine", "device", *more)}
