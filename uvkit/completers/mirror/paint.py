"""The one pass over the interior's strip that lays the seen texels over the tinted stock."""

import numba
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.device import as_arrays, on_cpu

_SHADING = 0.15  # how far an eye that was seen askance may differ from the stock


@numba.njit(cache=True, nogil=True, fastmath={"contract", "arcp"}, error_model="numpy")
def _paint_one(
    stock: np.ndarray,
    shares: np.ndarray,
    tints: np.ndarray,
    saturation: float,
    light: float,
    askance: np.ndarray,
    texture: np.ndarray,
    kept: np.ndarray,
    out: np.ndarray,
) -> None:
    height, width, _ = stock.shape
    for y in range(height):
        for x in range(width):
            twin, eye = width - 1 - x, shares[y, x, 4]
            grey = (stock[y, x, 0] + stock[y, x, 1] + stock[y, x, 2]) / 3
            for c in range(3):
                plain = grey + saturation * (stock[y, x, c] - grey)
                fill = plain * light
                for part in range(3):
                    if shares[y, x, part] > 0 and not np.isnan(tints[part, c]):
                        fill += shares[y, x, part] * (plain * tints[part, c] - fill)
                fill += shares[y, x, 3] * (light - fill)
                own = texture[y, x, c]
                shaded = min(max(own, (1 - _SHADING) * fill), (1 + _SHADING) * fill)
                own += eye * askance[int(x >= width / 2)] * (shaded - own)
                # A mirrored eye would glint, and look, the other way.
                fill += kept[y, twin] * (1 - eye) * (texture[y, twin, c] - fill)
                out[y, x, c] = min(max(fill + kept[y, x] * (own - fill), 0), 1)


def _paint_on_cpu(
    stock: Tensor, shares: Tensor, tints: Tensor, looks: Tensor, texture: Tensor, kept: Tensor, out: Tensor
) -> None:
    constants = as_arrays(stock)[0], as_arrays(shares)[0]
    faces = tints.numpy(), looks.numpy(), as_arrays(texture), kept.numpy(), as_arrays(out)
    for tint, look, own, (keep,), strip in zip(*faces, strict=True):
        _paint_one(*constants, tint, look[0], look[1], look[2:], own, keep, strip)


@on_cpu(_paint_on_cpu)
def paint(
    stock: Tensor, shares: Tensor, tints: Tensor, looks: Tensor, texture: Tensor, kept: Tensor, out: Tensor
) -> None:
    """`shares` are of white, iris, enamel, glint and eye. The first three have `tints` (B, 3, 3), or NaN.

    `looks` (B, 4) hold the saturation, the light, and how far askance each eye was seen.
    """
    saturation, light, right, left = looks[..., None, None].split(1, 1)
    *parts, glint, eye = shares.split(1, 1)
    plain = stock.mean(1, True).lerp(stock, saturation)
    fill = plain * light
    for part, tint in zip(parts, tints[..., None, None].unbind(1), strict=True):
        fill.lerp_(plain * tint.nan_to_num(), part * tint.isfinite())
    fill.lerp_(light, glint)
    askance = torch.where(torch.arange(out.shape[3], device=out.device) >= out.shape[3] / 2, left, right)
    own = texture.lerp(texture.clamp((1 - _SHADING) * fill, (1 + _SHADING) * fill), eye * askance)
    torch.clamp(fill.lerp_(texture.flip(3), kept.flip(3) * (1 - eye)).lerp_(own, kept), 0, 1, out=out)
