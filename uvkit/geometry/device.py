"""What lets a stage be written once, in batched torch, for the CPU and for an accelerator."""

from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from uvkit.structures.base import Structure

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Constant = TypeVar("Constant", bound=Tensor | Structure)

_copies = WeakIdKeyDictionary()


class Twinned(Generic[Arguments, Result]):
    """A `plain` torch function, with a faster `kernel` for when its first argument is on the CPU.

    The tests hold each kernel to its plain twin, on everything that a reconstruction gives it.
    """

    def __init__(self, kernel: Callable[..., Any], plain: Callable[Arguments, Result]) -> None:
        update_wrapper(self, plain)
        self.kernel, self.plain = kernel, plain

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        first: Any = args[0][0] if isinstance(args[0], list | tuple) else args[0]
        return (self.kernel if first.device.type == "cpu" else self.plain)(*args, **kwargs)


def on_cpu(kernel: Callable[..., Any]) -> Callable[[Callable[Arguments, Result]], Twinned[Arguments, Result]]:
    return partial(Twinned, kernel)


def resident(constant: Constant, device: torch.device) -> Constant:
    """A tensor or a structure that never changes, copied once to each device."""
    if device.type == "cpu":
        return constant
    copies = _copies.setdefault(constant, {})
    if device not in copies:
        copies[device] = constant.to(device)
    return copies[device]


def joined(parts: Sequence[Tensor]) -> Tensor:
    """One batch of several, with no copy if there is only one."""
    return parts[0] if len(parts) == 1 else torch.cat(list(parts))


def as_maps(*pictures: np.ndarray) -> Tensor:
    """Arrays (H, W) or (H, W, C) as maps (B, C, H, W). A single one shares its memory."""
    return joined([torch.from_dlpack(np.atleast_3d(each)[None]).permute(0, 3, 1, 2) for each in pictures])


def as_arrays(maps: Tensor) -> np.ndarray:
    """Maps (B, C, H, W) as arrays (B, H, W, C), which on the CPU share their memory."""
    return maps.numpy(force=True).transpose(0, 2, 3, 1)
