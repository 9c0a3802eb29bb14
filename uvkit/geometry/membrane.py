"""Gradient-domain blending.

Pasting a patch so that it keeps its gradients and meets its surroundings (Pérez et al. 2003) comes to adding a membrane
to it: the harmonic function that equals the difference along the border. It is solved by cascadic multigrid: each level
starts from the one below, and takes a few sweeps of red-black over-relaxation.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, pad

from uvkit.geometry.device import as_arrays, as_maps, joined, on_cpu
from uvkit.geometry.multigrid import halve, relax

_SWEEPS, _OVERSHOOTS = (4, 8, 10), (0.3, 0.55, 0.62)  # from the finest level down; the last holds for the rest
_TINY = 1e-12


def firmer(mean_weight: Tensor) -> Tensor:
    """The factor on the mean weight of four cells that makes it theirs as one, since they hold it together."""
    return 4 / (1 + 3 * mean_weight)


def _effort(level: int, shape: tuple[int, ...]) -> tuple[int, float]:
    level = min(level, len(_SWEEPS) - 1)
    return min(_SWEEPS[level], max(shape)), _OVERSHOOTS[level] * (max(shape) > 4)


def _solve_one(problem: np.ndarray, level: int = 0) -> np.ndarray:
    if problem.shape[1:] == (1, 1):
        return problem[2:] / np.maximum(problem[:1], np.float32(_TINY))
    return relax(problem, _solve_one(halve(problem), level + 1), *_effort(level, problem.shape[1:]))


@on_cpu(lambda problems: joined([torch.from_numpy(_solve_one(each))[None] for each in problems.contiguous().numpy()]))
def _solve(problems: Tensor, level: int = 0) -> Tensor:
    """`problems` (B, 2 + C, H, W) hold the weight, `across`, and the values times their weight."""
    weight, across, held = problems.split([1, 1, problems.shape[1] - 2], 1)
    height, width = weight.shape[2:]
    if height == width == 1:
        return held / weight.clamp(min=_TINY)
    coarse = avg_pool2d(pad(problems, (0, width % 2, 0, height % 2), "replicate"), 2)
    more = firmer(coarse[:, :1])
    coarse = _solve.plain(torch.cat([coarse[:, :1] * more, coarse[:, 1:2], coarse[:, 2:] * more], 1), level + 1)
    framed = pad(interpolate(coarse, scale_factor=2.0, mode="bilinear")[..., :height, :width], (1, 1, 1, 1))

    (sweeps, overshoot), free = _effort(level, (height, width)), 1 - weight
    y, x = torch.arange(height, device=weight.device)[:, None], torch.arange(width, device=weight.device)
    ends, sides = (y == 0).int() + (y == height - 1), (x == 0).int() + (x == width - 1)
    vertical, horizontal = free * (1 - across) / 2, free * across / 2
    scale = (1 + overshoot * free) / (1 - vertical * ends - horizontal * sides).clamp(min=1e-9)
    red = ((y + x + 1) % 2 == 0).to(weight)
    pulls = [scale * each for each in (held, vertical, horizontal)]
    turns = [[1 - colour * (1 + overshoot * free), *(colour * each for each in pulls)] for colour in (red, 1 - red)]
    field, rows, columns = framed[..., 1:-1, 1:-1], framed[..., 1:-1], framed[..., 1:-1, :]
    up, down, left, right = rows[..., :-2, :], rows[..., 2:, :], columns[..., :-2], columns[..., 2:]
    for stay, source, vertical, horizontal in turns * sweeps:
        pull = source.addcmul(vertical, up + down).addcmul_(horizontal, left + right)
        torch.addcmul(pull, stay, field, out=field)
    return field


def _membrane(held: Tensor, weight: Tensor, across: Tensor | None) -> Tensor:
    across = torch.full_like(weight, 0.5) if across is None else across.expand_as(weight)
    return _solve(torch.cat([weight, across, held], 1))


def membrane(values: Tensor, weight: Tensor) -> Tensor:
    """Equal to `values` (B, C, H, W) where `weight` (B, 1, H, W) is 1, and harmonic where it is 0."""
    return _membrane(values * weight, weight, None)


def settling_membrane(
    values: Tensor, weight: Tensor, typical: Tensor | float, settling: Tensor | float, across: Tensor | None = None
) -> Tensor:
    """Values carried outwards from where they have weight, fading to `typical` at the rate `settling`.

    `across` is the share of the smoothing that runs along the rows; a half by default.
    """
    fading = (1 - weight) * settling + 1e-9
    return _membrane(torch.addcmul(fading * typical, values, weight), weight + fading, across)


def picture_membrane(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`membrane` of arrays (H, W, C) and (H, W)."""
    return np.ascontiguousarray(as_arrays(membrane(as_maps(values).float(), as_maps(weight).float()))[0])
