"""Where each texel lies in a picture, and whether it shows there."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.atlas import Atlas
from uvkit.geometry.device import on_cpu
from uvkit.geometry.maps import sample

_NOWHERE = -8  # a pixel so far outside a picture that a sample of it is 0


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _look_up_one(
    face: np.ndarray,
    barycentric: np.ndarray,
    triangles: np.ndarray,
    vertices: np.ndarray,
    depth: np.ndarray,
    maps: np.ndarray,
    to_picture: np.ndarray,
    pixels: np.ndarray,
    out: np.ndarray,
) -> None:
    zero, one = np.float32(0), np.float32(1)
    height, width = depth.shape
    towards = np.empty(len(triangles), np.bool_)
    for t in range(len(triangles)):
        towards[t] = max(vertices[triangles[t, 0], 3], vertices[triangles[t, 1], 3], vertices[triangles[t, 2], 3]) > 0
    for row in range(face.shape[0]):
        pixels[row] = _NOWHERE
        for column in range(face.shape[1]):
            f = np.uint32(face[row, column])
            if not towards[f]:
                continue
            a, b, c = np.uint32(triangles[f, 0]), np.uint32(triangles[f, 1]), np.uint32(triangles[f, 2])
            u, v, w = barycentric[row, column, 0], barycentric[row, column, 1], barycentric[row, column, 2]
            facing = u * vertices[a, 3] + v * vertices[b, 3] + w * vertices[c, 3]
            z = u * vertices[a, 2] + v * vertices[b, 2] + w * vertices[c, 2]
            x = (u * vertices[a, 0] + v * vertices[b, 0] + w * vertices[c, 0]) / z
            y = (u * vertices[a, 1] + v * vertices[b, 1] + w * vertices[c, 1]) / z
            if not ((facing > 0) & (z > 0) & (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)):
                continue
            i, j = np.uint32(y), np.uint32(x)
            if z > depth[i, j]:
                continue
            below, right, down, across = np.uint32(i + 1), np.uint32(j + 1), y - np.float32(i), x - np.float32(j)
            p, q, r, s = (one - down) * (one - across), (one - down) * across, down * (one - across), down * across
            bare = p * maps[i, j, 0] + q * maps[i, right, 0] + r * maps[below, j, 0] + s * maps[below, right, 0]
            haired = p * maps[i, j, 1] + q * maps[i, right, 1] + r * maps[below, j, 1] + s * maps[below, right, 1]
            belongs = u * vertices[a, 4] + v * vertices[b, 4] + w * vertices[c, 4]
            visibility = facing * (bare + belongs * (haired - bare))
            if visibility > zero:
                hair = p * maps[i, j, 2] + q * maps[i, right, 2] + r * maps[below, j, 2] + s * maps[below, right, 2]
                out[0, row, column], out[1, row, column] = min(visibility, one), hair
                for k in range(2):
                    pixels[row, column, k] = to_picture[k, 0] * x + to_picture[k, 1] * y + to_picture[k, 2]


def _look_up_on_cpu(
    vertices: Tensor, atlas: Atlas, depth: Tensor, trust: Sequence[Tensor], to_picture: np.ndarray
) -> tuple[Tensor, Tensor]:
    count, mesh = len(vertices), (atlas.face, atlas.barycentric, atlas.layout.triangles)
    pixels = np.empty((count, *atlas.face.shape, 2), np.float32)
    out = np.zeros((count, 2, *atlas.face.shape), np.float32)
    for i, values in enumerate(vertices.contiguous().numpy()):
        maps = cv2.merge([each[i, 0].numpy() for each in trust])
        _look_up_one(*mesh, values, depth[i, 0].numpy(), maps, to_picture[i].astype(np.float32), pixels[i], out[i])
    return torch.from_numpy(pixels), torch.from_numpy(out)


@on_cpu(_look_up_on_cpu)
def look_up(
    vertices: Tensor, atlas: Atlas, depth: Tensor, trust: Sequence[Tensor], to_picture: np.ndarray
) -> tuple[Tensor, Tensor]:
    """Each texel's pixel (B, S, S, 2) through `to_picture` (B, 2, 3), and its visibility and hair (B, 2, S, S).

    `vertices` (B, V, 5) hold x z, y z, z, facing and whether hair belongs. `trust` is without hair, with it, and hair.
    `depth` is the farthest that may be seen between a pixel and its three neighbours to the right and below.
    """
    x, y, z, facing, belongs = atlas.maps(vertices).unbind(1)
    x, y, (height, width) = x.div_(z), y.div_(z), depth.shape[2:]
    seen = (facing > 0) & (z > 0) & (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)
    points = torch.stack([x, y], 3)
    seen &= z <= sample(depth, points.floor(), "nearest")[:, 0]
    bare, haired, hair = sample(torch.cat(list(trust), 1), points).unbind(1)
    visibility = bare.lerp_(haired, belongs).mul_(facing).clamp_(max=1)
    unseen = ~(seen & (visibility > 0))
    by_x, by_y, origin = torch.from_numpy(to_picture).to(vertices)[:, None, None].unbind(4)
    pixels = origin.addcmul(by_x, x[..., None]).addcmul_(by_y, y[..., None]).masked_fill_(unseen[..., None], _NOWHERE)
    return pixels, torch.stack([visibility, hair], 1).masked_fill_(unseen[:, None], 0)
