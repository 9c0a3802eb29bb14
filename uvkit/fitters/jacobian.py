"""The misses of a Gauss-Newton step, and their analytic Jacobian."""

import numba
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.device import on_cpu

CAMERA = 7  # a step holds a turn (3), a shift (2), log scale and log distance, then expression, then identity


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _linearise_one(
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


def _linearise_on_cpu(mean: Tensor, basis: Tensor, *others: Tensor) -> tuple[Tensor, Tensor]:
    misses = torch.empty(*mean.shape[:2], 2, dtype=torch.float64)
    jacobian = basis.new_empty(*misses.shape, CAMERA + basis.shape[-1])
    for view in zip(*(part.contiguous().numpy() for part in (mean, basis, *others, misses, jacobian)), strict=True):
        _linearise_one(*view)
    return misses, jacobian


@on_cpu(_linearise_on_cpu)
def linearise(
    mean: Tensor,
    basis: Tensor,
    coefficients: Tensor,
    rotation: Tensor,
    camera: Tensor,
    points: Tensor,
    whitening: Tensor,
) -> tuple[Tensor, Tensor]:
    """Whitened misses (B, L, 2) and their Jacobian (B, L, 2, P). `camera` is shift, scale, distance and centre."""
    shift, scale, distance, centre = camera[:, None].split([2, 1, 1, 2], 2)
    turned = (mean.double() + (basis * coefficients[:, None, None]).sum(3)) @ rotation.mT
    depth = distance + turned[..., 2:]
    zoom = scale * distance / depth
    offset = zoom * (turned[..., :2] + shift)
    misses, by_scale = ((whitening * each[:, :, None]).sum(3, True) for each in (centre + offset - points, offset))
    by_point = torch.cat([whitening * zoom[..., None], -by_scale / depth[..., None]], 3)
    by_turn = torch.linalg.cross(turned[:, :, None], by_point)
    by_camera = torch.cat([by_turn, by_point[..., :2], by_scale, by_scale * (turned[..., 2:] / depth)[..., None]], 3)
    return misses[..., 0], torch.cat([by_camera.to(basis), (by_point @ rotation[:, None]).to(basis) @ basis], 3)
