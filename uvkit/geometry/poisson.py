"""Gradient-domain blending.

Pasting a patch so that it keeps its gradients and meets its surroundings (Pérez et al. 2003) comes to adding a membrane
to it: the harmonic function that equals the difference along the border.
"""

import numba
import numpy as np
from scipy.fft import dctn, idctn

from uvkit.geometry.sampling import resize, shrink_weighted

_COARSEST = 4


@numba.njit(cache=True, nogil=True, fastmath=True)
def _relax(field: np.ndarray, values: np.ndarray, weight: np.ndarray, across: np.ndarray, sweeps: int) -> None:
    height, width, channels = field.shape
    for _ in range(sweeps):
        for colour in range(2):
            for y in range(height):
                up, down = max(y - 1, 0), min(y + 1, height - 1)
                for x in range((y + colour) % 2, width, 2):
                    left, right, held = max(x - 1, 0), min(x + 1, width - 1), weight[y, x]
                    for c in range(channels):
                        vertical, horizontal = (
                            field[up, x, c] + field[down, x, c],
                            field[y, left, c] + field[y, right, c],
                        )
                        around = 0.5 * (vertical + across[y, x] * (horizontal - vertical))
                        field[y, x, c] = around + held * (values[y, x, c] - around)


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
        coarse, held = shrink_weighted(values, weight, ((height + 1) // 2, (width + 1) // 2))
        # A coarse cell is held by its four fine ones together.
        field = resize(
            membrane(coarse, 4 * held / (1 + 3 * held), resize(across, held.shape), 3 * sweeps), weight.shape
        )
    _relax(field, values, weight, across, min(sweeps, weight.size))
    return field


def integrate(down: np.ndarray, across: np.ndarray, anchor: np.ndarray, reach_px: float) -> np.ndarray:
    """The picture with the differences `down` (H - 1, W, C) and `across` (H, W - 1, C), as nearly as one exists.

    Over distances beyond `reach_px` it follows `anchor` (H, W, C). This screened Poisson equation is solved exactly.
    """
    divergence = np.diff(down, axis=0, prepend=0, append=0) + np.diff(across, axis=1, prepend=0, append=0)
    rows, columns = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in anchor.shape[:2])
    spectrum = dctn(anchor / reach_px**2 - divergence, axes=(0, 1))
    return idctn(spectrum / (rows[:, None] + columns + reach_px**-2)[..., None], axes=(0, 1)).astype(np.float32)
