"""Holding an exported network to its torch module, on what the pipeline really feeds it."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from uvkit.pipelines.engines import Runtime

LEAST_DB = {"fp32": 60.0, "fp16": 40.0}
_MOST_DB = 150.0
_MOST_CALLS = 12

Inputs = tuple[Tensor, ...]


def recorded(network: nn.Module, work: Callable[[], object]) -> list[Inputs]:
    """The inputs that the network is given during some work."""
    calls = list[Inputs]()
    with network.register_forward_pre_hook(lambda _, inputs: calls.append(tuple(x.detach().cpu() for x in inputs))):
        work()
    return calls[:_MOST_CALLS]


def extreme_maps(partial: Tensor, noise: Tensor) -> Inputs:
    """A generator's inputs for a black, a white, an overexposed and a wholly masked photo."""
    colours, visibility = partial[:1].split([3, 1], 1)
    pairs = [
        (0 * colours, visibility),
        ((visibility > 0).expand_as(colours), visibility),
        ((3 * colours).clamp(max=1), visibility),
    ]
    maps = [*(torch.cat(pair, 1) for pair in pairs), 0 * partial[:1]]
    return torch.cat(maps), noise[:1].repeat(len(maps), 1, 1, 1)


@torch.no_grad()
def agreement_db(run: Runtime, reference: Runtime, calls: Sequence[Inputs], together: bool = True) -> float:
    """The worst PSNR of any output of any item, against its peak or 1. Calls also run `together`, as one batch."""
    alike = [call for call in calls if call[0].shape[1:] == calls[0][0].shape[1:]]
    worst = _MOST_DB
    for inputs in (*calls, *[tuple(map(torch.cat, zip(*alike, strict=True)))] * together):
        for ours, theirs in zip(run(*inputs), reference(*inputs), strict=True):
            if ours.shape != theirs.shape or not ours.isfinite().all():
                return -math.inf
            error = (ours.cpu() - theirs).square().reshape(len(theirs), -1).mean(1).max() / theirs.abs().max().clamp(
                min=1
            ) ** 2
            worst = min(worst, -10 * error.log10().item())
    return worst
