"""Safetensors files with a versioned JSON header. Loading one never runs code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from uvkit.errors import WeightsError
from uvkit.io.atomic import atomic_file

FORMAT_VERSION = 1
SHIPPED = Path(__file__).resolve().parents[1] / "weights"


def halved(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """In fp16, but for variances, which can be too small for it."""
    return {
        name: value.half() if value.is_floating_point() and "running_var" not in name else value
        for name, value in weights.items()
    }


def write_tensors(path: Path, kind: str, tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]) -> None:
    """Write tensors as they are. `kind` says what reads them."""
    header = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **metadata})
    with atomic_file(path) as draft:
        draft.write_bytes(save({name: value.contiguous() for name, value in tensors.items()}, {"uvkit": header}))


def read_metadata(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            return json.loads((file.metadata() or {}).get("uvkit", "{}"))
    except (OSError, SafetensorError, ValueError) as error:
        raise WeightsError(f"{path}: cannot be read as a safetensors file ({error})") from error


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and metadata of a file of that `kind`."""
    metadata = read_metadata(path)
    if metadata.get("kind") != kind:
        raise WeightsError(f"{path}: holds {metadata.get('kind', 'no uvkit data')}, where {kind} is needed")
    if metadata["format_version"] > FORMAT_VERSION:
        raise WeightsError(f"{path}: is in format {metadata['format_version']}; upgrade uvkit to read it")
    return load_file(path), metadata
