"""Normals and connectivity of polygon meshes."""

import numba
import numpy as np
import scipy.sparse


@numba.njit(cache=True, nogil=True)
def _accumulate_normals(vertices: np.ndarray, triangles: np.ndarray, normals: np.ndarray) -> None:
    for f in range(len(triangles)):
        a, b, c = triangles[f, 0], triangles[f, 1], triangles[f, 2]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, k] += part
            normals[b, k] += part
            normals[c, k] += part


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Outward unit normals (V, 3), weighted by area."""
    normals = np.zeros(vertices.shape, np.float32)
    _accumulate_normals(np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(triangles, np.int32), normals)
    return normals / np.sqrt(np.einsum("vk,vk->v", normals, normals) + np.float32(1e-30))[:, None]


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


def smoothstep(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 at `low`, 1 at `high`, and smooth between; `low` may be the greater."""
    t = ((values - low) / (high - low)).clip(0, 1)
    return t * t * (3 - 2 * t)
