"""Gradient-domain blending.

Pasting a patch so that it keeps its gradients and meets its surroundings (Pérez et al. 2003) comes to adding a membrane
to it: the harmonic function that equals the difference along the border.
"""

import numba
import numpy as np

from uvkit.geometry.sampling import resize, shrink_weighted

_COARSEST = 4


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _relax(field: np.ndarray, values: np.ndarray, weight: np.ndarray, across: np.ndarray, sweeps: int) -> None:
    """Red-black Gauss-Seidel. In a frame of zeros with an odd width, each colour is one run that vectorises."""
    height, width, channels = field.shape
    stride = (width + 1) | 1
    count, half = (height + 2) * stride // 2 + 1, stride // 2
    pulls, cells = np.zeros((2, 2, count), np.float32), np.zeros((channels, 2, 2, count), np.float32)
    for y in range(height):
        for x in range(width):
            held, at = weight[y, x], np.uint32((y + 1) * stride + x)
            vertical, horizontal = (1 - held) * (1 - across[y, x]) / 2, (1 - held) * across[y, x] / 2
            missing = vertical * ((y == 0) + (y == height - 1)) + horizontal * ((x == 0) + (x == width - 1))
            scale, colour, i = 1 / max(1 - missing, 1e-9), at & 1, at >> 1
            pulls[0, colour, i], pulls[1, colour, i] = vertical * scale, horizontal * scale
            for c in range(channels):
                cells[c, 0, colour, i], cells[c, 1, colour, i] = field[y, x, c], held * scale * values[y, x, c]
    for c in range(channels):
        for step in range(2 * sweeps):
            turn = step & 1
            first, last = half + 1 - turn, count - half - 1
            own, others, source = cells[c, 0, turn, first:last], cells[c, 0, 1 - turn], cells[c, 1, turn, first:]
            up, down, left, right = others, others[stride:], others[half:], others[half + 1 :]
            verticals, horizontals = pulls[0, turn, first:], pulls[1, turn, first:]
            for k in range(len(own)):
                own[k] = source[k] + verticals[k] * (up[k] + down[k]) + horizontals[k] * (left[k] + right[k])
        for y in range(height):
            for x in range(width):
                at = np.uint32((y + 1) * stride + x)
                field[y, x, c] = cells[c, 0, at & 1, at >> 1]


def coarsened(values: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A membrane's values and weights at half size. A coarse cell is held by its four fine ones together."""
    coarse, held = shrink_weighted(values, weight, tuple((side + 1) // 2 for side in weight.shape))
    return coarse, 4 * held / (1 + 3 * held)


def membrane(values: np.ndarray, weight: np.ndarray, across: np.ndarray | None = None, sweeps: int = 4) -> np.ndarray:
    """Equal to `values` (H, W, C) where `weight` (H, W) is 1, and harmonic where it is 0, by cascadic multigrid.

    `across` (H, W) is the share of the smoothing that runs along the rows; a half by default.
    """
    values, weight = np.ascontiguousarray(values, np.float32), np.ascontiguousarray(weight, np.float32)
    height, width = weight.shape
    across = np.full_like(weight, 0.5) if across is None else across
    if max(height, width) <= _COARSEST:
        field = resize(shrink_weighted(values, weight, (1, 1))[0], weight.shape)
    else:
        coarse, held = coarsened(values, weight)
        field = resize(membrane(coarse, held, resize(across, held.shape), 3 * sweeps), weight.shape)
    _relax(field, values, weight, np.asarray(across, np.float32), min(sweeps, weight.size))
    return field


def settling_membrane(
    values: np.ndarray,
    weight: np.ndarray,
    typical: np.ndarray | float,
    settling: np.ndarray | float,
    across: np.ndarray | None = None,
) -> np.ndarray:
    """Values carried outwards from where they have weight, fading to `typical` at the rate `settling`."""
    total = weight + settling * (1 - weight) + np.float32(1e-9)
    return membrane(typical + (values - typical) * (weight / total)[..., None], total, across)


def integrate(down: np.ndarray, across: np.ndarray, anchor: np.ndarray, reach_px: float) -> np.ndarray:
    """The picture with the differences `down` (H - 1, W, C) and `across` (H, W - 1, C), as nearly as one exists.

    Over distances beyond `reach_px` it follows `anchor` (H, W, C). This screened Poisson equation is solved exactly.
    """
    from scipy.fft import dctn, idctn  # slow to import, and one photo does not need it

    divergence = np.diff(down, axis=0, prepend=0, append=0) + np.diff(across, axis=1, prepend=0, append=0)
    rows, columns = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in anchor.shape[:2])
    spectrum = dctn(anchor / reach_px**2 - divergence, axes=(0, 1))
    return idctn(spectrum / (rows[:, None] + columns + reach_px**-2)[..., None], axes=(0, 1)).astype(np.float32)
