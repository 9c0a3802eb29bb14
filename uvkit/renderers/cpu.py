"""A z-buffer compiled by numba."""

import math
from collections.abc import Sequence

import numba
import numpy as np
import torch
from torch import Tensor

from uvkit.interfaces import Renderer
from uvkit.registry import RENDERERS
from uvkit.structures import Fragments

EDGE_TOLERANCE = 1e-7  # a pixel centre on a shared edge belongs to both triangles, never to neither


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _rasterise(
    points: np.ndarray, triangles: np.ndarray, face: np.ndarray, barycentric: np.ndarray, depth: np.ndarray
) -> None:
    height, width = face.shape
    for f in range(len(triangles)):
        a, b, c = triangles[f, 0], triangles[f, 1], triangles[f, 2]
        ax, ay, bx, by, cx, cy = points[a, 0], points[a, 1], points[b, 0], points[b, 1], points[c, 0], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not (1e-12 < abs(area) < np.inf and min(points[a, 2], points[b, 2], points[c, 2]) > 0):
            continue
        left, right = max(min(ax, bx, cx), 0.0), min(max(ax, bx, cx), width - 1.0)
        top, bottom = max(min(ay, by, cy), 0.0), min(max(ay, by, cy), height - 1.0)
        if left > right or top > bottom:
            continue
        x0, x1, y0, y1 = math.ceil(left), int(right), math.ceil(top), int(bottom)
        if x0 > x1 or y0 > y1:
            continue
        inverse_a, inverse_b, inverse_c = 1 / points[a, 2], 1 / points[b, 2], 1 / points[c, 2]
        u_x, u_y, v_x, v_y = (by - cy) / area, (cx - bx) / area, (cy - ay) / area, (ax - cx) / area
        for y in range(y0, y1 + 1):
            for x in range(x0, x1 + 1):
                u = u_x * (x - cx) + u_y * (y - cy)
                v = v_x * (x - cx) + v_y * (y - cy)
                w = 1 - u - v
                if min(u, v, w) < -EDGE_TOLERANCE:
                    continue
                u, v, w = u * inverse_a, v * inverse_b, w * inverse_c
                z = 1 / (u + v + w)
                if z < depth[y, x]:
                    depth[y, x], face[y, x] = z, f
                    barycentric[y, x, 0], barycentric[y, x, 1], barycentric[y, x, 2] = u * z, v * z, w * z


@RENDERERS.register_module(name="cpu")
class CPURenderer(Renderer):
    """A z-buffer compiled by numba."""

    def rasterise(self, points: Tensor, triangles: np.ndarray, size: Sequence[int]) -> Fragments:
        shape = (len(points), *size)
        face = np.full(shape, -1, np.int32)
        barycentric = np.zeros((*shape, 3), np.float32)
        depth = np.full(shape, np.inf, np.float32)
        triangles = np.ascontiguousarray(triangles, np.int32)
        for i, mesh in enumerate(np.ascontiguousarray(points.numpy(force=True), np.float64)):
            _rasterise(mesh, triangles, face[i], barycentric[i], depth[i])
        return Fragments(torch.from_numpy(face), torch.from_numpy(barycentric), torch.from_numpy(depth))
