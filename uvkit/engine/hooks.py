"""Hooks that every run has, and one that shows completions."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from uvkit._compat import skip_trained_samples
from uvkit.errors import WeightsError
from uvkit.geometry import window
from uvkit.io.images import to_uint8
from uvkit.registry import HOOKS


def model_of(runner: Runner) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


class PublishHook(Hook):
    """Write `weights.safetensors`, which a pipeline loads, with every checkpoint."""

    priority = "LOW"  # after the EMA hook has put its weights into the checkpoint

    @master_only
    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        path, card = Path(runner.work_dir) / "weights.safetensors", runner.cfg.get("card", {})
        model_of(runner).publish(path, checkpoint["state_dict"], iterations=checkpoint["meta"]["iter"], **card)


class CheckedLoadHook(Hook):
    """Refuse a checkpoint of another model, where mmengine would warn and go on with random weights."""

    priority = "HIGH"

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        stored = checkpoint.get("state_dict", {})
        for name, value in model_of(runner).state_dict().items():
            if name not in stored or stored[name].shape != value.shape:
                raise WeightsError(f"{runner.cfg.get('load_from') or runner.work_dir}: has no weights that fit {name}")


class ResumeHook(Hook):
    """Make each step depend on its number alone, so that a resumed run is the same as an unbroken one."""

    def before_train(self, runner: Runner) -> None:
        if runner.iter:
            skip_trained_samples(runner.train_loop)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        torch.manual_seed(np.random.default_rng([runner.seed, runner.rank, runner.iter]).integers(2**63))


class PrepareHook(Hook):
    """Show the training data to a model that has a `prepare` method."""

    def before_train(self, runner: Runner) -> None:
        if prepare := getattr(model_of(runner), "prepare", None):
            prepare(runner.train_dataloader.dataset)


@HOOKS.register_module(name="sample_grid")
class SampleGridHook(Hook):
    """Draw the first `batches` of each validation or test: rows of partial, completed and true windows."""

    def __init__(self, batches: int = 2) -> None:
        self.batches = batches

    @master_only
    def _after_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None, mode: str = "train"
    ) -> None:
        if mode != "train" and batch_idx < self.batches:
            partial = [window.as_input(one.partial)[0, :3] for one in data_batch["observation"]]
            rows = (partial, [output["window"] for output in outputs], data_batch["truth"])
            grid = torch.cat([torch.cat(row, 2) for row in rows], 1).permute(1, 2, 0)
            runner.visualizer.add_image(f"{mode}_{batch_idx}", to_uint8(grid.numpy()), runner.iter)
