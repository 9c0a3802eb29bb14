"""Normals and connectivity of polygon meshes."""

from typing import TypeVar

import numba
import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from uvkit.geometry.device import on_cpu

Values = TypeVar("Values", np.ndarray, Tensor)
_TINY = 1e-30


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _accumulate_normals(vertices: np.ndarray, triangles: np.ndarray, rows: np.ndarray) -> None:
    xs, ys, zs = rows[0], rows[1], rows[2]
    for f in range(len(triangles)):
        a, b, c = np.uint32(triangles[f, 0]), np.uint32(triangles[f, 1]), np.uint32(triangles[f, 2])
        x, y, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        p, q, r = vertices[b, 0] - x, vertices[b, 1] - y, vertices[b, 2] - z
        u, v, w = vertices[c, 0] - x, vertices[c, 1] - y, vertices[c, 2] - z
        for corner in (a, b, c):
            xs[corner] += q * w - r * v
            ys[corner] += r * u - p * w
            zs[corner] += p * v - q * u
    for i in range(len(xs)):
        scale = np.float32(1) / np.sqrt(xs[i] * xs[i] + ys[i] * ys[i] + zs[i] * zs[i] + np.float32(_TINY))
        xs[i], ys[i], zs[i] = xs[i] * scale, ys[i] * scale, zs[i] * scale


def _normal_rows(meshes: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    normals = np.zeros((len(meshes), 3, meshes.shape[1]), np.float32)
    for vertices, rows in zip(np.ascontiguousarray(meshes, np.float32), normals, strict=True):
        _accumulate_normals(vertices, np.ascontiguousarray(triangles, np.int32), rows)
    return normals


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Outward unit normals (V, 3), weighted by area."""
    return _normal_rows(vertices[None], triangles)[0].T.copy()


@on_cpu(lambda vertices, triangles: torch.from_numpy(_normal_rows(vertices.numpy(), triangles)))
def normals_of(vertices: Tensor, triangles: np.ndarray) -> Tensor:
    """`vertex_normals` of meshes (B, V, 3), as rows (B, 3, V)."""
    ids = torch.tensor(triangles, dtype=torch.long).to(vertices.device).T
    first, second, third = vertices.transpose(0, 1)[ids]
    areas = torch.linalg.cross(second - first, third - first).repeat(3, 1, 1)
    # Unlike `index_add_`, this sums in a fixed order on CUDA.
    sums = areas.new_zeros(vertices.shape[1], len(vertices), 3).index_put_((ids.flatten(),), areas, accumulate=True)
    return (sums * (sums.square().sum(2, keepdim=True) + _TINY).rsqrt()).permute(1, 2, 0)


@numba.njit(cache=True, nogil=True)
def _collapse_backs(points: np.ndarray, triangles: np.ndarray, out: np.ndarray) -> None:
    for f in range(len(triangles)):
        a, b, c = np.uint32(triangles[f, 0]), np.uint32(triangles[f, 1]), np.uint32(triangles[f, 2])
        x, y = points[a, 0], points[a, 1]
        front = (points[b, 0] - x) * (points[c, 1] - y) < (points[b, 1] - y) * (points[c, 0] - x)
        out[f, 0], out[f, 1], out[f, 2] = a * front, b * front, c * front


def without_backs(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The triangles, with those that face away in the picture shrunk to a point. `points` (V, 2+) are pixels.

    A closed mesh looks the same, with the same triangle numbers, and draws in little over half the time.
    """
    out = np.empty(triangles.shape, np.int32)
    _collapse_backs(np.ascontiguousarray(points[:, :2], np.float32), np.ascontiguousarray(triangles, np.int32), out)
    return out


def directed_edges(faces: np.ndarray) -> np.ndarray:
    """Each side (F * N, 2) of each face (F, N), in order."""
    return np.stack([faces, np.roll(faces, -1, 1)], -1).reshape(-1, 2)


def adjacency(faces: np.ndarray, count: int) -> scipy.sparse.csr_array:
    """1 for each pair of the `count` vertices that shares an edge."""
    start, end = directed_edges(faces).T
    matrix = scipy.sparse.csr_array((np.ones(len(start)), (start, end)), shape=(count, count))
    return ((matrix + matrix.T) > 0).astype(np.float64)


def boundary_loop(faces: np.ndarray) -> np.ndarray:
    """The rim of a disc-shaped mesh, anticlockwise."""
    edges = set(map(tuple, directed_edges(faces).tolist()))
    following = {start: end for start, end in edges if (end, start) not in edges}
    loop = [min(following)]
    while (vertex := following[loop[-1]]) != loop[0]:
        loop.append(vertex)
    if len(loop) != len(following):
        raise ValueError("the mesh has more than one rim")
    return np.array(loop)


def smoothstep(values: Values, low: float, high: float) -> Values:
    """0 at `low`, 1 at `high`, and smooth between; `low` may be the greater."""
    t = ((values - low) * (1 / (high - low))).clip(0, 1)
    eased = t * -2
    eased += 3
    eased *= t
    eased *= t
    return eased
