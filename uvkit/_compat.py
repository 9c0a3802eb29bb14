"""Whatever works around a dependency, with the version that needs it."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import torch

from uvkit.errors import WeightsError


def enable_config_scope() -> None:
    """Let configs inherit from `uvkit::path`.

    mmengine 0.10.7 knows only OpenMMLab's own packages, and finds them with `pkg_resources`, which setuptools dropped.
    """
    from mmengine.config import config, utils

    def installed_path(package: str) -> str:
        spec = find_spec(next(module for module, name in utils.MODULE2PACKAGE.items() if name == package))
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"a config inherits from {package}, which is not installed")
        return str(Path(spec.origin).parent)

    utils.MODULE2PACKAGE["uvkit"] = "uvkit"
    config.get_installed_path = installed_path
    config.is_installed = lambda package: bool(installed_path(package))


def drop_own_scope(node: Any) -> None:
    """mmengine 0.10.7 marks what a config inherits from `uvkit::`, and then hands the mark to collate functions."""
    if isinstance(node, dict) and node.get("_scope_") == "uvkit":
        del node["_scope_"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list | tuple) else ():
        drop_own_scope(child)


def read_checkpoint(filename: str | Path, map_location: Any = "cpu") -> dict[str, Any]:
    """Plain data only, and without the config, which mmengine 0.10.7 would execute."""
    try:
        checkpoint = torch.load(filename, map_location=map_location, weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or holds more than plain data"
        raise WeightsError(f"{filename}: cannot be read as a checkpoint ({cause})") from error
    checkpoint.get("meta", {}).pop("config", None)
    return checkpoint


@contextmanager
def quiet_export() -> Iterator[None]:
    """torch 2.13's ONNX exporter warns about torchvision and its own deprecations, which no user can act on."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def enable_safe_checkpoints(atomic_file: Callable[[Path], AbstractContextManager[Path]]) -> None:
    """Write checkpoints atomically and as plain data, and read them without running code.

    mmengine 0.10.7 pickles its log buffers, which torch 2.6 and later refuse to load.
    """
    from mmengine.runner import CheckpointLoader, runner

    def save(checkpoint: dict[str, Any], filename: str, **_: Any) -> None:
        checkpoint["message_hub"]["log_scalars"] = {}
        checkpoint["message_hub"]["runtime_info"].pop("eta", None)  # a NumPy scalar
        with atomic_file(Path(filename)) as draft:
            torch.save(checkpoint, draft)

    runner.save_checkpoint = save
    CheckpointLoader.register_scheme("", read_checkpoint, force=True)


def skip_trained_samples(loop: Any) -> None:
    """Move a resumed loop's sampler on. mmengine 0.10.7 would load every batch that it has trained on again."""
    loader = loop.dataloader
    loader.sampler.indices = islice(loader.sampler._indices_of_rank(), loop.iter * loader.batch_size, None)
    loop.dataloader_iterator = chain(repeat(None, loop.iter), loader)


def enable_cpu_training(config: Any) -> None:
    """Give the CPU mixed precision and DDP, for which mmengine 0.10.7 takes a CUDA device for granted."""
    from mmengine.model import MMDistributedDataParallel
    from mmengine.optim import OptimWrapper
    from mmengine.registry import OPTIM_WRAPPERS

    @OPTIM_WRAPPERS.register_module(force=True)
    class CPUAmpOptimWrapper(OptimWrapper):
        @contextmanager
        def optim_context(self, model: torch.nn.Module) -> Iterator[None]:
            with super().optim_context(model), torch.autocast("cpu", torch.bfloat16):
                yield

    if config.get("launcher", "none") != "none" and not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo")
        config.model_wrapper_cfg = {
            "type": MMDistributedDataParallel.__name__,
            "device_ids": None,
            "broadcast_buffers": False,
        }
