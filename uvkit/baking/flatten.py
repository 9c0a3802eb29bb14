"""Lay a disc-shaped mesh on a rectangle without folds, by SLIM (Rabinovich et al. 2017)."""

import numpy as np
import scipy.sparse
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import spsolve

from uvkit.geometry.mesh import adjacency, boundary_loop


def _gradients(corners: np.ndarray, triangles: np.ndarray, count: int) -> tuple[csr_array, np.ndarray]:
    """The matrix from vertex values to two derivatives in each triangle's own plane, and the areas."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    base = np.linalg.norm(first, axis=1)
    along, height = (first * second).sum(1) / base, np.linalg.norm(np.cross(first, second), axis=1) / base
    values = np.stack([np.c_[-height, height, 0 * base], np.c_[along - base, -along, base]], 1)
    values /= (base * height)[:, None, None]
    rows = np.repeat(np.arange(2 * len(triangles)), 3)
    columns = np.repeat(triangles, 2, 0).ravel()
    return csr_array((values.ravel(), (rows, columns)), shape=(2 * len(triangles), count)), base * height / 2


def _tutte(vertices: np.ndarray, triangles: np.ndarray, pins: list[int], size: np.ndarray) -> tuple[np.ndarray, ...]:
    """A first map without folds, and which of its coordinates hold the rim to the rectangle."""
    uv, fixed = np.zeros((len(vertices), 2)), np.zeros((len(vertices), 2), bool)
    loop = boundary_loop(triangles).tolist()
    loop = [*loop[loop.index(pins[0]) :], *loop[: loop.index(pins[0]) + 1]]
    stops = [*(loop.index(pin) for pin in pins), len(loop) - 1]
    rectangle = np.array([[0, 1], [0, 0], [1, 0], [1, 1], [0, 1]]) * size
    for side in range(4):
        run = loop[stops[side] : stops[side + 1] + 1]
        uv[run] = np.linspace(rectangle[side], rectangle[side + 1], len(run))
        fixed[run, side % 2] = True
    neighbours = adjacency(triangles, len(vertices))
    laplacian, inner = (diags_array(neighbours.sum(1)) - neighbours).tocsr(), ~fixed.any(1)
    uv[inner] = spsolve(laplacian[inner][:, inner], -(laplacian @ uv)[inner])
    return uv, fixed


def flatten(
    vertices: np.ndarray,
    triangles: np.ndarray,
    pins: list[int],
    size: np.ndarray,
    scale: np.ndarray,
    weight: np.ndarray,
    iterations: int = 60,
) -> np.ndarray:
    """Coordinates (V, 2) in a rectangle of `size`, along whose sides the rim slides.

    `pins` go to the top left, bottom left, bottom right and top right. Each triangle strives, by its `weight`, to keep
    its shape at `scale` times its size.
    """
    uv, fixed = _tutte(vertices, triangles, pins, size)
    gradient, areas = _gradients(vertices[triangles] * scale[:, None, None], triangles, len(vertices))
    mass, free = areas * weight, ~fixed.T.ravel()

    def jacobians(uv: np.ndarray) -> np.ndarray:
        return (gradient @ uv).reshape(-1, 2, 2).transpose(0, 2, 1)

    def energy(uv: np.ndarray) -> float:
        jacobian = jacobians(uv)
        determinant = np.linalg.det(jacobian)
        return np.inf if determinant.min() <= 0 else mass @ ((jacobian**2).sum((1, 2)) * (1 + determinant**-2))

    for _ in range(iterations):
        left, sigma, right = np.linalg.svd(jacobian := jacobians(uv))
        stiffness = (sigma + 1) * (sigma**2 + 1) / sigma**3
        metric = (left * (stiffness * mass[:, None])[:, None]) @ left.transpose(0, 2, 1)
        blocks = [[gradient.T @ diags_array(np.repeat(metric[:, i, j], 2)) @ gradient for j in (0, 1)] for i in (0, 1)]
        force = gradient.T @ (metric @ (left @ right - jacobian)).transpose(0, 2, 1).reshape(-1, 2)
        step = np.zeros(uv.size)
        step[free] = spsolve(scipy.sparse.block_array(blocks, format="csr")[free][:, free], force.T.ravel()[free])
        uv = min((uv + length * step.reshape(2, -1).T for length in (0, *2.0 ** np.arange(-12, 2, 0.5))), key=energy)
    if not np.isfinite(energy(uv)):
        raise ValueError("the map folds: the pins must run anticlockwise")
    return uv
