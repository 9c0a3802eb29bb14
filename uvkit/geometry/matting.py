"""Sharpen a network's coarse mask with the photo's own colours."""

import cv2
import numpy as np

from uvkit.geometry.sampling import blur_weighted, resize

_COARSE = 4  # local colours are estimated at this fraction of the resolution
_LEAST_CONTRAST = 15.0  # grey levels; with less, colour says little, and a mistake hardly shows


def sharpen(picture: np.ndarray, probability: np.ndarray, band_px: float) -> np.ndarray:
    """Each pixel's share of foreground.

    Within `band_px` of the mask's edge, that is where its colour lies between the colours on either side.
    """
    inside = probability > 0.5
    depth, clearance = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (inside, ~inside))
    height, width = inside.shape
    shape = (-(-height // _COARSE), -(-width // _COARSE))
    # Shading changes brightness far more than hue, so hue counts for more.
    emphasis = np.eye(3, dtype=np.float32) - 0.2
    colours = resize(picture, shape) @ emphasis
    (near, near_weight), (far, far_weight) = (
        blur_weighted(colours, resize(np.float32(1) * (distance > band_px / 3), shape), 0.6 * band_px / _COARSE, 1e-9)
        for distance in (depth, clearance)
    )
    contrast = ((far - near) ** 2).sum(2)
    say = contrast / (contrast + _LEAST_CONTRAST**2) * (np.minimum(near_weight, far_weight) > 1e-3)
    direction = (far - near) / (contrast[..., None] + 1e-6)

    # The share is affine in a pixel's colour, with coefficients that each coarse cell has of its own.
    table = np.dstack([-direction @ emphasis, 1 + np.einsum("yxc,yxc->yx", near, direction), say]).reshape(-1, 5)
    band = np.flatnonzero(depth + clearance < band_px)
    cells = ((np.arange(height) * shape[0] // height * shape[1])[:, None] + np.arange(width) * shape[1] // width).take(
        band
    )
    red, green, blue, offset, said = table.take(cells, 0).T
    colour, alpha = picture.reshape(-1, 3).take(band, 0).T, probability.copy()
    share, old = (red * colour[0] + green * colour[1] + blue * colour[2] + offset).clip(0, 1), alpha.take(band)
    alpha.ravel()[band] = old + said * (share - old)
    return alpha
