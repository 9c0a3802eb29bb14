"""Other projects' weights, as named tensors. Loading them never runs code."""

import pickle
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from uvkit.errors import WeightsError


def _flattened(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, Tensor):
            yield f"{prefix}{name}", value.float()


def read_state_dict(path: Path, needed: str) -> dict[str, Tensor]:
    """The tensors of a torch or safetensors file, with nested names joined by dots. `needed` says what it should be."""
    try:
        # rosinality's checkpoints keep their command line, in a class that holds only attributes.
        with torch.serialization.safe_globals([Namespace]):
            tree = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
        return dict(_flattened(tree))
    except (
        OSError,
        EOFError,
        RuntimeError,
        KeyError,
        AttributeError,
        pickle.UnpicklingError,
        SafetensorError,
    ) as error:
        cause = getattr(error, "strerror", None) or "it is missing or damaged, or holds more than plain data"
        raise WeightsError(f"{path}: cannot be read ({cause}); {needed}") from error


def read_openvino(path: Path, needed: str) -> list[tuple[str, str, Tensor]]:
    """Each float constant of an OpenVINO graph, in order: its reader's type, its name and its value."""
    try:
        graph, data = ElementTree.parse(path).getroot(), path.with_suffix(".bin").read_bytes()
        layers = {layer.attrib["id"]: layer for layer in graph.iter("layer")}
        found = []
        for edge in sorted(graph.iter("edge"), key=lambda edge: int(edge.attrib["to-layer"])):
            source, reader = (layers[edge.attrib[end]] for end in ("from-layer", "to-layer"))
            if (stored := source.find("data[@element_type='f32'][@offset]")) is not None:
                values = np.frombuffer(data, "<f4", int(stored.attrib["size"]) // 4, int(stored.attrib["offset"]))
                shape = [int(side) for side in stored.attrib["shape"].split(",") if side]
                found.append((reader.attrib["type"], source.attrib["name"], torch.tensor(values).view(shape)))
    except (OSError, ElementTree.ParseError, KeyError, ValueError, RuntimeError) as error:
        raise WeightsError(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error}); {needed}") from error
    return found
