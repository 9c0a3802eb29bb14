"""Which networks a config and a checkpoint name, and their weights."""

from pathlib import Path
from typing import Any

from mmengine.config import Config

from uvkit._compat import read_checkpoint
from uvkit.errors import ConfigError, WeightsError
from uvkit.io.weights import SHIPPED, read_metadata
from uvkit.pipelines.engines import SLOTS
from uvkit.plugins import build
from uvkit.registry import MODELS

_NETWORK_OF_MODEL = {
    "completion": "generator",
    "detector": "detector",
    "landmarker": "landmarker",
    "distillation": "recogniser",
    "recognition": "recogniser",
}


def _plain(value: Any) -> Any:
    """As it comes back from JSON."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _shipped(name: str, model: dict[str, Any], path: Path) -> Path:
    if name not in model:
        return SHIPPED / f"{name}.safetensors"
    for weights in sorted(SHIPPED.glob("*.safetensors")):
        if read_metadata(weights).get(name) == _plain(model[name]):
            return weights
    raise WeightsError(f"{path}: no shipped weights fit its {name}; name a checkpoint")


def weights_to_deploy(path: Path, config: Config, checkpoint: Path | None, scratch: Path) -> dict[str, Path | None]:
    """By the name of each network, its weights file, or None for those that a pipeline config names."""
    if "detector" in config:
        if checkpoint:
            raise ConfigError(f"{path}: is a pipeline, which names its own weights; leave out {checkpoint}")
        return dict.fromkeys(SLOTS)
    model = config.to_dict().get("model", {})
    if (name := _NETWORK_OF_MODEL.get(model.get("type"))) is None:
        raise ConfigError(f"{path}: trains none of the networks that deploy: {', '.join(SLOTS)}")
    if checkpoint is None or checkpoint.suffix == ".safetensors":
        return {name: checkpoint or _shipped(name, model, path)}
    try:
        build(MODELS, model).publish(scratch / "weights.safetensors", read_checkpoint(checkpoint)["state_dict"])
    except KeyError as error:
        raise WeightsError(f"{checkpoint}: has no weights that fit {path} ({error} is missing)") from error
    return {name: scratch / "weights.safetensors"}
