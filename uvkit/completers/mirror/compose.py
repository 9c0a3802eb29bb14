"""The one pass over a full-size chart that lays seen texels, their twins and the fill together."""

import numba
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry import maps
from uvkit.geometry.device import as_arrays, on_cpu
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.geometry.window import BLACK

KEPT = (0.1, 0.3)  # between these visibilities a texel goes from filled to seen
_BETTER = (0.15, 0.4)  # between these differences in visibility, a twin comes to be seen far better
_OUTSEEN = (0.2, 0.35)  # up to these, a texel that its twin sees far better takes the twin's detail
_SURE = (0.45, 0.6)  # between these, a texel is kept whatever lies round it


@numba.njit(cache=True, nogil=True, fastmath=True)
def _ramp(value: float, low: float, high: float) -> np.floating:
    t = min(max((value - np.float32(low)) * np.float32(1 / (high - low)), np.float32(0)), np.float32(1))
    return t * t * (np.float32(3) - np.float32(2) * t)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _compose_one(
    texture: np.ndarray,
    visibility: np.ndarray,
    fields: np.ndarray,
    pores: np.ndarray,
    strands: np.ndarray,
    out: np.ndarray,
) -> None:
    """`fields` (9, h, W) have the chart's width and are coarse down it. Plain inner loops vectorise."""
    (height, width), coarse = visibility.shape, fields.shape[1]
    one, black, rows = np.float32(1), np.float32(BLACK), np.empty((13, width), np.float32)
    soft, grain, twin_seen, mirrored, kept = rows[6], rows[9], rows[10], rows[11], rows[12]
    own, twins = np.empty((3, width), np.float32), np.empty((3, width), np.float32)
    for y in range(height):
        at = min(max((y + 0.5) * coarse / height - 0.5, 0.0), coarse - 1.0)
        share, seen, fine, long = np.float32(at - int(at)), visibility[y], pores[y], strands[y]
        for k in range(9):
            above, below, row = fields[k, int(at)], fields[k, min(int(at) + 1, coarse - 1)], rows[k]
            for x in range(width):
                row[x] = above[x] + share * (below[x] - above[x])
        for x in range(width):
            twin = np.uint32(width - 1 - x)
            twin_seen[x], mirrored[x] = seen[twin], min(seen[twin], soft[twin])
            for c in range(3):
                own[c, x] = twins[c, twin] = texture[y, x, c]
        for x in range(width):
            grain[x] = one + rows[7, x] * fine[x] + rows[8, x] * long[x]
            mirrored[x] = _ramp(mirrored[x], KEPT[0], KEPT[1])
        for x in range(width):
            better = _ramp(twin_seen[x] - seen[x], _BETTER[0], _BETTER[1])
            outseen = mirrored[x] * better * _ramp(seen[x], _OUTSEEN[1], _OUTSEEN[0])
            most = max(_ramp(soft[x], KEPT[0], KEPT[1]), _ramp(seen[x], _SURE[0], _SURE[1]))
            kept[x] = min(_ramp(seen[x], KEPT[0], KEPT[1]) * (one - outseen), most)
        for c in range(3):
            fill, gain, mine, other = rows[c], rows[3 + c], own[c], twins[c]
            for x in range(width):
                value = fill[x] * grain[x]
                value += mirrored[x] * ((other[x] + black) * gain[x] - black - value)
                mine[x] = min(max(value + kept[x] * (mine[x] - value), np.float32(0)), one)
        for x in range(width):
            for c in range(3):
                out[y, x, c] = own[c, x]


def _compose_on_cpu(texture: Tensor, visibility: Tensor, fields: Tensor, grains: Tensor, out: Tensor) -> None:
    rows, width, (pores, strands) = fields.shape[1] * fields.shape[2], texture.shape[3], grains[0].numpy()
    faces = as_arrays(texture), visibility.numpy(), fields.numpy(), as_arrays(out)
    for own, (seen,), planes, chart in zip(*faces, strict=True):
        wide = resize(planes.reshape(rows, -1), (rows, width)).reshape(*planes.shape[:2], width)
        _compose_one(np.ascontiguousarray(own), seen, wide, pores, strands, chart)


@on_cpu(_compose_on_cpu)
def compose(texture: Tensor, visibility: Tensor, fields: Tensor, grains: Tensor, out: Tensor) -> None:
    """Into `out`: a fill with two `grains` (1, 2, H, W), the relit twin over it, and the seen texel over both.

    The coarse `fields` hold the fill (3), the twin's gain (3), a softer visibility and the grains' strengths.
    """
    fill, gain, soft, strengths = maps.stretch(fields, texture.shape[2:]).split([3, 3, 1, 2], 1)
    twin_seen = visibility.flip(3)
    mirrored = smoothstep(torch.minimum(visibility, soft).flip(3), *KEPT)
    outseen = mirrored * smoothstep(twin_seen - visibility, *_BETTER) * smoothstep(visibility, *_OUTSEEN[::-1])
    most = torch.maximum(smoothstep(soft, *KEPT), smoothstep(visibility, *_SURE))
    kept = torch.minimum(smoothstep(visibility, *KEPT) * (1 - outseen), most)
    fill.mul_(1 + (strengths * grains).sum(1, True)).lerp_(texture.flip(3).add_(BLACK).mul_(gain).sub_(BLACK), mirrored)
    torch.clamp(fill.lerp_(texture, kept), 0, 1, out=out)
