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

_OUTSIDE = 1e-6  # pixels; a centre on a shared edge belongs to both triangles, never to neither
_FAST = {"contract", "nsz", "arcp"}


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST)
def _draw(
    points: np.ndarray, triangles: np.ndarray, face: np.ndarray, nearness: np.ndarray, planes: np.ndarray
) -> None:
    """Fill `face` and `nearness`, the inverse depth, a row's span at a time.

    Each drawn triangle's `planes` get its third corner and the slopes from there of barycentrics over depth.
    """
    height, width = face.shape
    for f in range(len(triangles)):
        a, b, c = np.uint32(triangles[f, 0]), np.uint32(triangles[f, 1]), np.uint32(triangles[f, 2])
        if a == b:
            continue
        ax, ay, bx, by, cx, cy = points[a, 0], points[a, 1], points[b, 0], points[b, 1], points[c, 0], points[c, 1]
        top, bottom = np.ceil(max(min(ay, by, cy), 0.0)), min(max(ay, by, cy), height - 1.0)
        left, right = np.ceil(max(min(ax, bx, cx), 0.0)), min(max(ax, bx, cx), width - 1.0)
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        before = min(points[a, 2], points[b, 2], points[c, 2]) > 0
        if not ((top <= bottom) & (left <= right) & (abs(area) > 1e-12) & (abs(area) < np.inf) & before):
            continue
        near_a, near_b, near_c = 1 / points[a, 2], 1 / points[b, 2], 1 / points[c, 2]
        u_x, u_y, v_x, v_y = (by - cy) / area, (cx - bx) / area, (cy - ay) / area, (ax - cx) / area
        w_x = (ay - by) / area
        near_x = u_x * (near_a - near_c) + v_x * (near_b - near_c)
        near_y = u_y * (near_a - near_c) + v_y * (near_b - near_c)
        planes[f, 0], planes[f, 1] = cx, cy
        planes[f, 2], planes[f, 3], planes[f, 4], planes[f, 5] = u_x * near_a, u_y * near_a, v_x * near_b, v_y * near_b
        # Each edge bounds a row where it crosses it. A level edge gives NaN or infinity, and the other two suffice.
        slope_ab, slope_bc, slope_ca = (bx - ax) / (by - ay), (cx - bx) / (cy - by), (ax - cx) / (ay - cy)
        for y in range(int(top), int(bottom) + 1):
            on_ab, on_bc, on_ca = ax + slope_ab * (y - ay), bx + slope_bc * (y - by), cx + slope_ca * (y - cy)
            first = max(max(on_ab if w_x > 0 else left, on_bc if u_x > 0 else left), on_ca if v_x > 0 else left)
            last = min(min(on_ab if w_x < 0 else right, on_bc if u_x < 0 else right), on_ca if v_x < 0 else right)
            first, last = min(max(first - _OUTSIDE, left), right + 1), max(min(last + _OUTSIDE, right), left - 1)
            start, row = near_c + near_y * (y - cy) - near_x * cx, np.uint32(y)
            x, end = math.ceil(first), math.floor(last)
            while x <= end:
                column, near = np.uint32(x), np.float32(start + near_x * x)
                old = nearness[row, column]
                face[row, column] = f if near > old else face[row, column]
                nearness[row, column] = max(near, old)
                x += 1


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST)
def _resolve(face: np.ndarray, depth: np.ndarray, planes: np.ndarray, barycentric: np.ndarray) -> None:
    """Turn the nearness in `depth` into depth, and work out the barycentrics of the triangles that won."""
    for y in range(face.shape[0]):
        for x in range(face.shape[1]):
            depth[y, x] = np.float32(1) / depth[y, x]
        for x in range(face.shape[1]):
            if face[y, x] >= 0:
                f, z = np.uint32(face[y, x]), depth[y, x]
                across, down = x - planes[f, 0], y - planes[f, 1]
                u, v = (
                    z * (planes[f, 2] * across + planes[f, 3] * down),
                    z * (planes[f, 4] * across + planes[f, 5] * down),
                )
                barycentric[y, x, 0], barycentric[y, x, 1], barycentric[y, x, 2] = u, v, 1 - u - v


@RENDERERS.register_module(name="cpu")
class CPURenderer(Renderer):
    """A z-buffer compiled by numba."""

    def rasterise(self, points: Tensor, triangles: np.ndarray, size: Sequence[int]) -> Fragments:
        shape = (len(points), *size)
        face = np.full(shape, -1, np.int32)
        barycentric, depth = np.zeros((*shape, 3), np.float32), np.zeros(shape, np.float32)
        triangles, planes = np.ascontiguousarray(triangles, np.int32), np.empty((len(triangles), 6))
        for i, mesh in enumerate(np.ascontiguousarray(points.numpy(force=True), np.float64)):
            _draw(mesh, triangles, face[i], depth[i], planes)
            _resolve(face[i], depth[i], planes, barycentric[i])
        return Fragments(torch.from_numpy(face), torch.from_numpy(barycentric), torch.from_numpy(depth))
