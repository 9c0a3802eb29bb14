"""A picture from its gradients."""

import numpy as np


def integrate(down: np.ndarray, across: np.ndarray, anchor: np.ndarray, reach_px: float) -> np.ndarray:
    """The picture with the differences `down` (H - 1, W, C) and `across` (H, W - 1, C), as nearly as one exists.

    Over distances beyond `reach_px` it follows `anchor` (H, W, C). This screened Poisson equation is solved exactly.
    """
    from scipy.fft import dctn, idctn  # slow to import, and one photo does not need it

    divergence = np.diff(down, axis=0, prepend=0, append=0) + np.diff(across, axis=1, prepend=0, append=0)
    rows, columns = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in anchor.shape[:2])
    spectrum = dctn(anchor / reach_px**2 - divergence, axes=(0, 1))
    return idctn(spectrum / (rows[:, None] + columns + reach_px**-2)[..., None], axes=(0, 1)).astype(np.float32)
