"""Named arrays in an .npz file: the training data's format. Loading one never runs code."""

from pathlib import Path
from typing import Any

import numpy as np

from uvkit.errors import InputError
from uvkit.io.atomic import atomic_file

FORMAT_VERSION = 1


def write_record(path: Path, **arrays: Any) -> None:
    with atomic_file(path) as draft:
        np.savez(draft, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)


def read_record(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The named arrays, or all of them."""
    with np.load(path, allow_pickle=False) as file:
        if file["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: is in format {file['format_version']}; upgrade uvkit to read it")
        return {name: file[name] for name in names or file.files if name != "format_version"}


def list_records(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.glob("[!.]*.npz"))):
        raise InputError(f"{folder}: holds no training data; make it with tools/prepare_data.py (docs/training.md)")
    return paths
