"""A network's weights, with the registry config that builds it. The registry's name is the file's kind."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.registry import Registry
from torch import Tensor, nn

from uvkit.errors import WeightsError
from uvkit.io.weights import halved, read_tensors, write_tensors
from uvkit.plugins import build


def write_entry(
    path: Path, registry: Registry, config: Mapping[str, Any], weights: Mapping[str, Tensor], **metadata: Any
) -> None:
    write_tensors(path, registry.name, halved(weights), {registry.name: dict(config), **metadata})


def read_entry(path: Path, registry: Registry, layout_id: str | None = None, into: nn.Module | None = None) -> Any:
    """The stored network, or its weights loaded `into` one that is built already."""
    tensors, metadata = read_tensors(path, registry.name)
    if metadata.get("layout_id") != layout_id:
        raise WeightsError(f"{path}: is in UV layout {metadata.get('layout_id')}, and the head model in {layout_id}")
    network = build(registry, metadata.get(registry.name, {})) if into is None else into
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise WeightsError(f"{path}: does not fit the {registry.name} {type(network).__name__}") from error
    return network
