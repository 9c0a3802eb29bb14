"""From a config file and command-line options to a Runner."""

from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.runner import Runner

import uvkit.registry  # noqa: F401 (declares the scope)
from uvkit._compat import enable_safe_checkpoints
from uvkit.engine.hooks import CheckedLoadHook, PublishHook, ResumeHook
from uvkit.errors import ConfigError
from uvkit.io.atomic import atomic_file
from uvkit.io.configs import read_config


def _configure(path: Path, work_dir: Path | None, options: dict[str, Any] | None) -> Config:
    config = read_config(path)
    config.merge_from_dict(options or {})
    if "model" not in config:
        raise ConfigError(f"{path}: has no model; it is not a training config")
    config.work_dir = str(work_dir or config.get("work_dir") or Path("work_dirs") / path.stem)
    for loader in ("train_dataloader", "val_dataloader", "test_dataloader"):
        if "data_root" in config and config.get(loader):
            config[loader].dataset.setdefault("data_root", config.data_root)
    return config


def _runner(config: Config) -> Runner:
    enable_safe_checkpoints(atomic_file)
    runner = Runner.from_cfg(config)
    for hook in (PublishHook(), CheckedLoadHook(), ResumeHook()):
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
    config.resume = resume
    if resume:
        config.load_from = None
    if max_iters is not None:
        config.train_cfg.max_iters = max_iters
    if amp:
        if not torch.cuda.is_available():
            raise ConfigError("--amp needs a CUDA device; leave it out to train on the CPU")
        config.optim_wrapper.type = "AmpOptimWrapper"
    _runner(config).train()


def test(
    path: Path, checkpoint: Path, work_dir: Path | None = None, options: dict[str, Any] | None = None
) -> dict[str, float]:
    """The config's metrics for a checkpoint."""
    config = _configure(path, work_dir, options)
    config.load_from = str(checkpoint)
    return _runner(config).test()
