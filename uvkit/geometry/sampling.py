"""Reading pictures between their pixels."""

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
