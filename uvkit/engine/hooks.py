"""Hooks that every run has."""

from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from uvkit._compat import skip_trained_samples
from uvkit.errors import WeightsError


class PublishHook(Hook):
    """Write `weights.safetensors`, which a pipeline loads, with every checkpoint."""

    @master_only
    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        model: Any = runner.model.module if is_model_wrapper(runner.model) else runner.model
        path = Path(runner.work_dir) / "weights.safetensors"
        model.publish(path, iterations=checkpoint["meta"]["iter"], **runner.cfg.get("card", {}))


class CheckedLoadHook(Hook):
    """Refuse a checkpoint of another model, where mmengine would warn and go on with random weights."""

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        model: Any = runner.model.module if is_model_wrapper(runner.model) else runner.model
        stored = checkpoint.get("state_dict", {})
        for name, value in model.state_dict().items():
            if name not in stored or stored[name].shape != value.shape:
                raise WeightsError(f"{runner.cfg.get('load_from') or runner.work_dir}: has no weights that fit {name}")


class ResumeHook(Hook):
    """Go on from the first sample that has not been trained on."""

    def before_train(self, runner: Runner) -> None:
        if runner.iter:
            skip_trained_samples(runner.train_loop)
