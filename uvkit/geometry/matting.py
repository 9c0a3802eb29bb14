"""Sharpen a network's coarse mask with the photo's own colours."""

import cv2
import numpy as np

from uvkit.geometry.sampling import resize

_COARSE = 4  # local colours are estimated at this fraction of the resolution
_LEAST_CONTRAST = 25.0  # grey levels; with less, colour says nothing, and a mistake hardly shows


def _local_mean(colours: np.ndarray, weight: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    total = cv2.GaussianBlur(weight, (0, 0), radius)
    return cv2.GaussianBlur(colours * weight[..., None], (0, 0), radius) / (total[..., None] + 1e-9), total


def foreground(picture: np.ndarray, probability: np.ndarray, band_px: float) -> np.ndarray:
    """Whether each pixel is likely foreground and, within `band_px` of the edge, not coloured like the outside."""
    inside = probability > 0.5
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3)
    clearance = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    shape = (-(-picture.shape[0] // _COARSE), -(-picture.shape[1] // _COARSE))
    colours = resize(picture, shape).astype(np.float32)
    (near, near_weight), (far, far_weight) = (
        _local_mean(colours, resize((distance > band_px / 3).astype(np.float32), shape), band_px / _COARSE)
        for distance in (depth, clearance)
    )
    rows, columns = np.nonzero(inside & (depth < band_px))
    cells = rows * shape[0] // picture.shape[0], columns * shape[1] // picture.shape[1]
    pixel, near, far = picture[rows, columns].astype(np.float32), near[cells], far[cells]
    # Shading changes brightness far more than hue, so hue counts for more.
    pixel, near, far = (colour - 0.6 * colour.mean(1, keepdims=True) for colour in (pixel, near, far))
    contrast = ((far - near) ** 2).sum(1)
    outside_share = ((pixel - near) * (far - near)).sum(1) / (contrast + _LEAST_CONTRAST**2)
    mixed = (outside_share > 0.3) & (near_weight[cells] > 1e-3) & (far_weight[cells] > 1e-3)
    inside[rows[mixed], columns[mixed]] = False
    return inside
