"""A generator's weights, with the registry config that builds it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from uvkit.errors import WeightsError
from uvkit.io.weights import halved, read_tensors, write_tensors
from uvkit.plugins import build
from uvkit.registry import GENERATORS

_KIND = "generator"


def write_generator(
    path: Path, config: Mapping[str, Any], weights: Mapping[str, Tensor], layout_id: str, **metadata: Any
) -> None:
    write_tensors(path, _KIND, halved(weights), {"generator": dict(config), "layout_id": layout_id, **metadata})


def read_generator(path: Path, layout_id: str, into: nn.Module | None = None) -> nn.Module:
    """The stored generator, or its weights loaded `into` one that is built already."""
    tensors, metadata = read_tensors(path, _KIND)
    if metadata.get("layout_id") != layout_id:
        raise WeightsError(f"{path}: is in UV layout {metadata.get('layout_id')}, and the head model in {layout_id}")
    generator = build(GENERATORS, metadata.get("generator", {})) if into is None else into
    try:
        generator.load_state_dict(tensors)
    except RuntimeError as error:
        raise WeightsError(f"{path}: does not fit the generator {type(generator).__name__}") from error
    return generator
