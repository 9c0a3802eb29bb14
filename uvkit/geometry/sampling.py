"""Reading pictures between their pixels, and at other sizes."""

import cv2
import numpy as np


def sample(
    picture: np.ndarray, points: np.ndarray, outside: float | None = None, order: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """A picture at points (N, 2) or (H, W, 2) of x and y. Beyond its edge it is `outside`, or repeats the edge."""
    grid = np.ascontiguousarray(points if points.ndim == 3 else points[:, None], np.float32)
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    values = cv2.remap(picture, grid, None, order, borderMode=border, borderValue=(outside or 0,) * 4)  # type: ignore[call-overload]
    return values if points.ndim == 3 else values[:, 0]


def resize(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """To (height, width): averaged when shrinking, bilinear when growing."""
    order = cv2.INTER_AREA if shape[0] < picture.shape[0] and shape[1] <= picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, shape[1::-1], interpolation=order).reshape(*shape[:2], *picture.shape[2:])


def shrink_weighted(values: np.ndarray, weight: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Values (H, W, C) averaged down by their weights (H, W), and the mean weights."""
    mean_weight = resize(weight, shape)
    return resize(values * weight[..., None], shape) / np.maximum(mean_weight, 1e-12)[..., None], mean_weight
