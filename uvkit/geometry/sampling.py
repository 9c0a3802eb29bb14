"""Reading pictures between their pixels, and at other sizes."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np

LEAST_WEIGHT = 1e-12


def sample(
    picture: np.ndarray, points: np.ndarray, outside: float | None = None, order: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """A picture at points (N, 2) or (H, W, 2) of x and y. Beyond its edge it is `outside`, or repeats the edge."""
    grid = np.ascontiguousarray(points if points.ndim == 3 else points[:, None], np.float32)
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    values = cv2.remap(picture, grid, None, order, borderMode=border, borderValue=(outside or 0,) * 4)  # type: ignore[call-overload]
    return values if points.ndim == 3 else values[:, 0]


def shrinks(old: Sequence[int], new: Sequence[int]) -> bool:
    return new[0] < old[0] and new[1] <= old[1]


def resize(picture: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """To (height, width): averaged when shrinking, bilinear when growing."""
    (height, width), given = shape[:2], picture
    order = cv2.INTER_AREA if shrinks(picture.shape, shape) else cv2.INTER_LINEAR
    # Bilinear halving gives the same average, and is the one step that OpenCV vectorises.
    while picture.dtype == np.float32 and not (len(picture) % (2 * height) or picture.shape[1] % (2 * width)):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5)
    if picture is given or picture.shape[:2] != (height, width):
        picture = cv2.resize(picture, (width, height), interpolation=order)
    return picture.reshape(height, width, *given.shape[2:])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _average_blocks(pixels: np.ndarray, left: int, step: int, out: np.ndarray) -> None:
    height, width, channels = out.shape
    sums, share = np.empty(width * step * channels, np.uint32), np.float32(1 / step**2)
    for y in range(height):
        sums[:] = 0
        for row in range(y * step, (y + 1) * step):
            line = pixels[row].ravel()[left * channels :]
            for i in range(len(sums)):
                sums[i] += line[i]
        for x in range(width):
            for c in range(channels):
                total = np.uint32(0)
                for k in range(step):
                    total += sums[np.uint32((x * step + k) * channels + c)]
                out[y, x, c] = np.uint8(np.float32(total) * share + np.float32(0.5))


def reduce(pixels: np.ndarray, step: int, corner: tuple[int, int], shape: tuple[int, int]) -> np.ndarray:
    """The means of `shape` blocks of `step`² pixels, from the row and column `corner` on."""
    (top, left), (height, width) = corner, shape
    rows = pixels[top : top + height * step]
    if step < 3 or pixels.dtype != np.uint8 or pixels.ndim != 3:  # OpenCV vectorises only halving
        part = rows[:, left : left + width * step]
        return part if step == 1 else resize(part, shape)
    rows, out = np.ascontiguousarray(rows).view(), np.empty((height, width, pixels.shape[2]), np.uint8)
    rows.flags.writeable = False  # as decoded photos are, or numba would compile twice
    _average_blocks(rows, left, step, out)
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pool_rows(values: np.ndarray, weight: np.ndarray, sums: np.ndarray) -> None:
    """Add each row of weighted values, and of their weights, to the rows of `sums` (C + 1, h, W) that it overlaps."""
    height, width, channels = values.shape
    scale = sums.shape[1] / height
    for y in range(height):
        for row in range(int(y * scale), min(int(np.ceil((y + 1) * scale - 1e-9)), sums.shape[1])):
            share = np.float32(min((y + 1) * scale, row + 1) - max(y * scale, row))
            weights, source, total = weight[y], values[y].ravel(), sums[channels, row]
            for x in range(width):
                total[x] += share * weights[x]
            for c in range(channels):
                total = sums[c, row]
                for x in range(width):
                    total[x] += share * weights[x] * source[np.uint32(x * channels + c)]


def weighted_sums(values: np.ndarray, weight: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The means (C + 1, h, w) of values (H, W, C) times their weights (H, W), and then of the weights."""
    sums = np.zeros((values.shape[2] + 1, shape[0], values.shape[1]), np.float32)
    _pool_rows(np.ascontiguousarray(values, np.float32), np.ascontiguousarray(weight, np.float32), sums)
    order = cv2.INTER_AREA if shape[1] < values.shape[1] else cv2.INTER_LINEAR
    rows = cv2.resize(sums.reshape(-1, sums.shape[2]), (shape[1], len(sums) * shape[0]), interpolation=order)
    return rows.reshape(-1, *shape[:2])


def shrink_weighted(values: np.ndarray, weight: np.ndarray, shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Values (H, W, C) averaged down by their weights (H, W), and the mean weights."""
    *planes, mean_weight = weighted_sums(values, weight, shape)
    scale = 1 / np.maximum(mean_weight, np.float32(LEAST_WEIGHT))
    return cv2.merge([plane * scale for plane in planes]).reshape(*shape[:2], -1), mean_weight


def blur_weighted(
    values: np.ndarray, weight: np.ndarray, sigma: float, least: float = 1e-4
) -> tuple[np.ndarray, np.ndarray]:
    """Values (H, W, C) blurred by their weights (H, W), and the blurred weights. Below `least`, values fade to 0."""
    total = cv2.GaussianBlur(weight, (0, 0), sigma)
    return cv2.GaussianBlur(values * weight[..., None], (0, 0), sigma) / (total[..., None] + least), total
