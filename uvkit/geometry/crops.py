"""Square crops of a picture, as affine maps from picture pixels to crop pixels."""

import math

import cv2
import numpy as np

from uvkit.geometry.sampling import reduce

PADDING = 118  # the grey that networks see beyond the picture's edge


def crop_affine(centre: np.ndarray, side: float, size: int, roll_deg: float = 0.0) -> np.ndarray:
    """The map (2, 3) for a square of `side` pixels, turned clockwise by `roll_deg`, onto `size` pixels."""
    cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
    linear = np.array([[cos, sin], [-sin, cos]]) * size / side
    return np.column_stack([linear, (size - 1) / 2 - linear @ np.asarray(centre, np.float64)])


def scaling(factor_x: float, factor_y: float) -> np.ndarray:
    """The map (2, 3) of a resize."""
    return np.array([[factor_x, 0, (factor_x - 1) / 2], [0, factor_y, (factor_y - 1) / 2]])


def mirroring(width: int) -> np.ndarray:
    """The map (2, 3) of a horizontal flip."""
    return np.array([[-1.0, 0, width - 1], [0, 1, 0]])


def compose(second: np.ndarray, first: np.ndarray) -> np.ndarray:
    both = second[:, :2] @ first
    both[:, 2] += second[:, 2]
    return both


def invert(affine: np.ndarray) -> np.ndarray:
    return cv2.invertAffineTransform(np.asarray(affine, np.float64))


def transform(affine: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ affine[:, :2].T + affine[:, 2]


def scale_of(affine: np.ndarray) -> float:
    return math.sqrt(abs(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0]))


def bounds(points: np.ndarray) -> np.ndarray:
    """The least and the greatest (2, D) of points (N, D). Reducing each axis alone is far faster."""
    return np.array([[axis.min(), axis.max()] for axis in points.T]).T


def blocks(
    shape: tuple[int, ...], points: np.ndarray, shrink: float
) -> tuple[int, tuple[int, int], tuple[int, int], np.ndarray]:
    """The blocks of a picture that a `region` averages: their side, first row and column, counts, and the map."""
    limit = np.array(shape[1::-1])
    step = int(min(max(shrink, 1), *limit))
    first, last = bounds(points)
    low = np.minimum(np.maximum(np.floor(first).astype(int) - 2 * step, 0), limit - step)
    count = np.maximum((np.minimum(np.ceil(last).astype(int) + 3 * step, limit) - low) // step, 1)
    (left, top), (width, height) = low.tolist(), count.tolist()
    affine = compose(scaling(1 / step, 1 / step), np.array([[1, 0, -left], [0, 1, -top]]))
    return step, (top, left), (height, width), affine


def region(pixels: np.ndarray, points: np.ndarray, shrink: float) -> tuple[np.ndarray, np.ndarray]:
    """The part of a picture around `points`, averaged down by the whole part of `shrink`, and the map onto it."""
    step, corner, shape, affine = blocks(pixels.shape, points, shrink)
    return reduce(pixels, step, corner, shape), affine


def source(affine: np.ndarray, size: int) -> tuple[np.ndarray, float]:
    """The corners in the picture of a crop of `size`², and how far the picture must shrink not to alias."""
    corners = np.array([[0, 0], [size, 0], [0, size], [size, size]]) - 0.5
    return transform(invert(affine), corners), 1 / scale_of(affine) + 0.35


def crop(pixels: np.ndarray, affine: np.ndarray, size: int, padding: int | None = PADDING) -> np.ndarray:
    """Warp a picture into `size`² pixels without aliasing, reading only the part that is needed.

    Beyond its edge the picture is `padding`, or, with None, runs on.
    """
    part, to_part = region(pixels, *source(affine, size))
    border = cv2.BORDER_REPLICATE if padding is None else cv2.BORDER_CONSTANT
    onto = compose(affine, invert(to_part))
    return cv2.warpAffine(part, onto, (size, size), borderMode=border, borderValue=(padding or 0,) * 4)


def around(points: np.ndarray, margin: float, size: int) -> np.ndarray:
    """The map (2, 3) for the upright square that holds the points (N, 2), widened by the factor `margin`."""
    low, high = bounds(points)
    return crop_affine((low + high) / 2, margin * (high - low).max(), size)
