"""Deployed networks standing in for the torch modules of a pipeline."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from uvkit.errors import ConfigError, WeightsError
from uvkit.io.engines import Exported, Manifest
from uvkit.io.images import read_file
from uvkit.landmarkers.dense.network import Prediction
from uvkit.plugins import build
from uvkit.registry import COMPONENTS
from uvkit.runtimes.onnx_runtime import OnnxRuntime
from uvkit.runtimes.tensorrt import TensorRT

Runtime = Callable[..., tuple[Tensor, ...]]


@dataclass(frozen=True)
class Slot:
    """Where a network sits, and how its result becomes a flat tuple and back."""

    stage: str  # the key of the pipeline config
    entry: str  # the entry of that stage's registry that takes its `weights`
    attribute: str | None
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]  # in the order of the alphabet, which is how runtimes return them
    flatten: Callable[[Any], tuple[Tensor, ...]] = lambda result: (result,)
    restore: Callable[..., Any] = lambda result: result

    def network(self, stage: nn.Module) -> nn.Module | None:
        return getattr(stage, self.attribute, None) if self.attribute else stage


SLOTS = {
    "detector": Slot(
        "detector",
        "centre",
        "network",
        ("images",),
        ("boxes", "logits"),
        lambda found: found[::-1],
        lambda *found: found[::-1],
    ),
    "landmarker": Slot(
        "landmarker",
        "dense",
        "network",
        ("images",),
        ("masks", "miss_px", "points", "presence"),
        lambda found: (found.masks, found.miss_px, found.points, found.presence),
        # Only training reads the attention.
        lambda masks, miss_px, points, presence: Prediction(points, miss_px, torch.empty(0), masks, presence),
    ),
    "generator": Slot("completer", "uvgan", "generator", ("partial", "noise"), ("window",)),
    "recogniser": Slot("recogniser", "trained", None, ("faces",), ("embeddings",)),
}


def weights_digest(network: nn.Module) -> str:
    """Of the tensors' names and roughly their values, as folding batch norms rounds differently on other machines."""
    sizes = [(name, f"{value.double().abs().sum():.4g}") for name, value in network.state_dict().items()]
    return hashlib.sha256(repr(sizes).encode()).hexdigest()


def open_runtime(folder: Path, exported: Exported, device: torch.device) -> Runtime:
    path = folder / Path(exported.file).name
    if not path.is_file() or hashlib.sha256(read_file(path)).hexdigest() != exported.sha256:
        raise WeightsError(f"{path}: is missing, or is not the file that was checked; run `uvkit deploy` again")
    return TensorRT(path, exported.built_for, device) if exported.built_for else OnnxRuntime(path, device)


class Engines:
    """The networks of a folder that `uvkit deploy` wrote, or none."""

    def __init__(self, folder: str | Path | None, layout_id: str) -> None:
        self.folder = Path(folder or "")
        manifest = Manifest.read(self.folder) if folder else Manifest(layout_id, {})
        if manifest.uv_layout != layout_id:
            raise WeightsError(f"{folder}: is in UV layout {manifest.uv_layout}, and the head model in {layout_id}")
        self.by_stage = {
            SLOTS[name].stage: (SLOTS[name], each) for name, each in manifest.networks.items() if name in SLOTS
        }
        self.used = set[str]()

    def build(self, key: str, config: Mapping[str, Any], device: torch.device, **shared: Any) -> Any:
        """A stage on `device`, whose network runs on its runtime if it was deployed."""
        registry = COMPONENTS[f"{key}s"]
        if key not in self.by_stage:
            return build(registry, config, **shared).to(device).eval()
        slot, exported = self.by_stage[key]
        default = config.get("type") == slot.entry and "weights" not in config
        own = {"weights": self.folder / Path(exported.weights).name} if default and exported.weights else {}
        stage = build(registry, {**config, **own}, **shared).to(device).eval()
        if (network := slot.network(stage)) is not None:
            # Any generator takes the default one's place, so that it runs without its plugin.
            if not (default and key == "completer") and weights_digest(network) != exported.weights_sha256:
                raise ConfigError(
                    f"{self.folder}: holds other weights than the {key} {config['type']!r} has; deploy those"
                )
            run = open_runtime(self.folder, exported, device)
            network.forward = lambda *inputs: slot.restore(*run(*inputs))  # type: ignore[method-assign]
            self.used.add(key)
        return stage

    def check_used(self) -> None:
        if self.by_stage and not self.used:
            raise ConfigError(f"{self.folder}: holds no network that this pipeline runs")
