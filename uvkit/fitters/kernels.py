"""The inner loops of a Gauss-Newton step. As some hundred small tensor operations they take twice as long."""

import numba
import numpy as np

CAMERA = 7  # a step holds a turn (3), a shift (2), log scale and log distance, then expression, then identity


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def linearise(
    mean: np.ndarray,
    basis: np.ndarray,
    coefficients: np.ndarray,
    rotation: np.ndarray,
    camera: np.ndarray,
    points: np.ndarray,
    whitening: np.ndarray,
    misses: np.ndarray,
    jacobian: np.ndarray,
) -> None:
    """Fill one view's `misses` (L, 2) and `jacobian` (L, 2, P). `camera` is shift, scale, distance and centre."""
    shift_x, shift_y, scale, distance, centre_x, centre_y = camera
    pull = np.empty(3, basis.dtype)
    for i in range(len(mean)):
        x = y = z = 0.0
        for axis in range(3):
            offset, row = basis.dtype.type(0), basis[i, axis]
            for k in range(len(row)):
                offset += row[k] * coefficients[k]
            value = np.float64(mean[i, axis]) + offset
            x, y, z = x + rotation[0, axis] * value, y + rotation[1, axis] * value, z + rotation[2, axis] * value
        depth = distance + z
        zoom = scale * distance / depth
        u, v = zoom * (x + shift_x), zoom * (y + shift_y)
        for j in range(2):
            along_u, along_v, out = whitening[i, j, 0], whitening[i, j, 1], jacobian[i, j]
            misses[i, j] = along_u * (centre_x + u - points[i, 0]) + along_v * (centre_y + v - points[i, 1])
            by_scale = along_u * u + along_v * v
            by_x, by_y, by_z = along_u * zoom, along_v * zoom, -by_scale / depth
            out[0], out[1], out[2] = y * by_z - z * by_y, z * by_x - x * by_z, x * by_y - y * by_x
            out[3], out[4], out[5], out[6] = by_x, by_y, by_scale, by_scale * z / depth
            for axis in range(3):
                pull[axis] = by_x * rotation[0, axis] + by_y * rotation[1, axis] + by_z * rotation[2, axis]
            a, b, c, shape = pull[0], pull[1], pull[2], out[CAMERA:]
            first, second, third = basis[i, 0], basis[i, 1], basis[i, 2]
            for k in range(len(shape)):
                shape[k] = a * first[k] + b * second[k] + c * third[k]


@numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def eliminate(systems: np.ndarray, first: int, last: int) -> None:
    """Gaussian elimination of some unknowns of positive definite systems (B, P, P + 1), on their upper triangles."""
    for system in systems:
        for pivot in range(first, last):
            for row in range(pivot + 1, len(system)):
                source, target = system[pivot, row:], system[row, row:]
                factor = source[0] / system[pivot, pivot]
                for k in range(len(target)):
                    target[k] -= factor * source[k]


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def substitute(systems: np.ndarray, solutions: np.ndarray) -> None:
    """Fill the `solutions` (B, P) of systems whose unknowns have all been eliminated."""
    for b in range(len(systems)):
        for row in range(solutions.shape[1] - 1, -1, -1):
            rest, factors, solved = systems[b, row, -1], systems[b, row, row + 1 :], solutions[b, row + 1 :]
            for k in range(len(solved)):
                rest -= factors[k] * solved[k]
            solutions[b, row] = rest / systems[b, row, row]
