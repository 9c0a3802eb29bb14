"""From a config file and command-line options to a Runner."""

import logging
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.logging import print_log
from mmengine.runner import Runner

from uvkit._compat import enable_cpu_training, enable_safe_checkpoints
from uvkit.engine.hooks import CheckedLoadHook, PrepareHook, PublishHook, ResumeHook, model_of
from uvkit.errors import ConfigError, WeightsError
from uvkit.io.atomic import atomic_file
from uvkit.io.configs import read_config


def _configure(path: Path, work_dir: Path | None, options: dict[str, Any] | None) -> Config:
    config = read_config(path)
    config.merge_from_dict(options or {})
    if "model" not in config:
        raise ConfigError(f"{path}: has no model; it is not a training config")
    if config.model.get("completer", {}) is None:  # a config that is a pipeline too tests its own completer
        config.model.completer = config.completer
    config.work_dir = str(work_dir or config.get("work_dir") or Path("work_dirs") / path.stem)
    for loader in ("train_dataloader", "val_dataloader", "test_dataloader"):
        if config.get(loader) and config.get("data_root"):
            # A dataset's own `data_root` is a folder inside the config's.
            config[loader].dataset.data_root = str(Path(config.data_root, config[loader].dataset.get("data_root", "")))
    return config


def _runner(config: Config) -> Runner:
    enable_safe_checkpoints(atomic_file)
    if not torch.cuda.is_available():
        enable_cpu_training(config)
    runner = Runner.from_cfg(config)
    for hook in (PublishHook(), CheckedLoadHook(), ResumeHook(), PrepareHook()):
        runner.register_hook(hook)
    return runner


def train(
    path: Path,
    work_dir: Path | None = None,
    max_iters: int | None = None,
    resume: bool = False,
    amp: bool = False,
    options: dict[str, Any] | None = None,
) -> None:
    """Train a config. The work folder gets checkpoints, logs and `weights.safetensors`."""
    config = _configure(path, work_dir, options)
    if not config.get("train_dataloader"):
        raise ConfigError(f"{path}: has nothing to train; it is for `uvkit test`")
    config.resume = resume
    if resume:
        config.load_from = None
    if max_iters is not None:
        config.train_cfg.max_iters = max_iters
    if amp and torch.cuda.is_available():
        config.optim_wrapper.type = "AmpOptimWrapper"
    elif amp and torch.ops.mkldnn._is_mkldnn_bf16_supported():
        config.optim_wrapper.type = "CPUAmpOptimWrapper"
    elif amp:
        print_log("--amp: this processor has no fast bfloat16, so training stays in float32", level=logging.WARNING)
    _runner(config).train()


def test(
    path: Path, checkpoint: Path | None = None, work_dir: Path | None = None, options: dict[str, Any] | None = None
) -> dict[str, float]:
    """The config's metrics for a checkpoint or a weights file. A model that loads its own weights needs neither."""
    config = _configure(path, work_dir, options)
    published = checkpoint is not None and checkpoint.suffix == ".safetensors"
    if config.get("train_dataloader") and checkpoint is None:
        raise WeightsError(f"{path}: name the checkpoint, or the .safetensors file, to test")
    config.load_from = None if published or checkpoint is None else str(checkpoint)
    for part in ("train_dataloader", "train_cfg", "optim_wrapper", "param_scheduler"):
        config[part] = None  # or the Runner would ask for the training data
    config.custom_hooks = [hook for hook in config.get("custom_hooks", []) if hook["type"] != "EMAHook"]
    runner = _runner(config)
    if published:
        if not hasattr(model_of(runner), "restore"):
            raise ConfigError(f"{path}: names its own weights; leave out {checkpoint}")
        model_of(runner).restore(checkpoint)
    return runner.test()
