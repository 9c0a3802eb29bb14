"""Filters for batches of maps (B, C, H, W) on any device. OpenCV runs them on the CPU.

A mask is a map of floats that are 0 or 1, as torch's booleans are up to twenty times slower on the CPU.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uvkit.geometry import crops, sampling
from uvkit.geometry.device import as_arrays, as_maps, joined, on_cpu

_CHAMFER = {(0, 1): 0.955, (1, 0): 0.955, (1, 1): 1.3693, (1, -1): 1.3693}  # OpenCV's length of each step


def by_picture(work: Callable[..., np.ndarray]) -> Callable[..., Tensor]:
    """A function of an array (H, W) or (H, W, C), as one of maps on the CPU."""

    def each(maps: Tensor, *arguments: object) -> Tensor:
        if maps.stride(1) == 1 and 1 < maps.shape[1] <= 4:
            return as_maps(*(work(picture, *arguments) for picture in as_arrays(maps)))
        planes = [work(plane, *arguments) for picture in maps.numpy() for plane in picture]
        stacked = planes[0] if len(planes) == 1 else np.stack(planes)
        return torch.from_numpy(stacked.reshape(*maps.shape[:2], *planes[0].shape))

    return each


def above(values: Tensor, level: Tensor | float) -> Tensor:
    return torch.gt(values, level, out=torch.empty_like(values))


def below(values: Tensor, level: Tensor | float) -> Tensor:
    return torch.lt(values, level, out=torch.empty_like(values))


def only(values: Tensor, mask: Tensor) -> Tensor:
    """NaN outside the mask, for torch's reductions that pass over NaN."""
    return values * (mask / mask)


def median(maps: Tensor, mask: Tensor, step: int = 1) -> Tensor:
    """Each map's median (B, C, 1, 1) inside a mask, judged on every `step`th row and column; NaN if none is inside."""
    few = only(maps[..., ::step, ::step], mask[..., ::step, ::step])
    return few.flatten(2).nanmedian(2).values[..., None, None]


def total(maps: Tensor) -> Tensor:
    """Each map's sum (B, C, 1, 1)."""
    return maps.sum((2, 3), keepdim=True)


def _like(result: Tensor, maps: Tensor) -> Tensor:
    return result if maps.is_floating_point() else result.round().to(maps.dtype)


@on_cpu(by_picture(lambda picture, shape: cv2.resize(picture, tuple(shape)[::-1], interpolation=cv2.INTER_LINEAR)))
def stretch(maps: Tensor, shape: Sequence[int]) -> Tensor:
    """Bilinearly to (height, width), with no averaging."""
    return _like(functional.interpolate(maps.float(), tuple(shape), mode="bilinear"), maps)


@lru_cache(64)
def _overlaps(new: int, old: int, device: torch.device) -> Tensor:
    """The share (new, old) of each new cell that lies in each old one."""
    edges = torch.arange(new + 1, device=device)[:, None] * old - torch.arange(old, device=device) * new
    return edges.clamp(0, new).diff(dim=0) / old


@on_cpu(by_picture(sampling.resize))
def resize(maps: Tensor, shape: Sequence[int]) -> Tensor:
    """To (height, width): averaged when shrinking, bilinear when growing."""
    if not sampling.shrinks(maps.shape[2:], shape):
        return stretch(maps, shape)
    down, across = (_overlaps(*sides, maps.device) for sides in zip(shape, maps.shape[2:], strict=True))
    return _like(down @ (maps.float() @ across.T), maps)


def _pooled_on_cpu(values: Tensor, weight: Tensor, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Maps that lie in memory as pictures do are weighted and summed in one pass."""
    if not (as_arrays(values)[0].flags.c_contiguous and sampling.shrinks(values.shape[2:], shape)):
        return pooled.plain(values, weight, shape)
    pairs = zip(as_arrays(values), weight.numpy()[:, 0], strict=True)
    sums = joined([torch.from_numpy(sampling.weighted_sums(*pair, shape))[None] for pair in pairs])
    return sums[:, :-1] / sums[:, -1:].clamp(min=sampling.LEAST_WEIGHT), sums[:, -1:]


@on_cpu(_pooled_on_cpu)
def pooled(values: Tensor, weight: Tensor, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Values averaged down by their weights (B, 1, H, W), and the mean weights."""
    mean_weight = resize(weight, shape)
    return resize(values * weight, shape) / mean_weight.clamp(min=sampling.LEAST_WEIGHT), mean_weight


@lru_cache(64)
def _filter_matrix(taps: tuple[float, ...], side: int, device: torch.device) -> Tensor:
    """What OpenCV's filter, with its mirrored border, does to a column."""
    return torch.from_numpy(cv2.filter2D(np.eye(side, dtype=np.float32), -1, np.array(taps)[:, None])).to(device)


@on_cpu(by_picture(lambda picture, down, across: cv2.sepFilter2D(picture, -1, across, down)))
def _filtered(maps: Tensor, down: tuple[float, ...], across: tuple[float, ...]) -> Tensor:
    height, width = maps.shape[2:]
    return _filter_matrix(down, height, maps.device) @ (maps @ _filter_matrix(across, width, maps.device).T)


@lru_cache(64)
def _gaussian(sigma: float) -> tuple[float, ...]:
    return tuple(cv2.getGaussianKernel(round(8 * sigma + 1) | 1, sigma).ravel())


def blur(maps: Tensor, sigma: float, sigma_across: float | None = None) -> Tensor:
    return _filtered(maps, _gaussian(sigma), _gaussian(sigma_across or sigma))


@on_cpu(by_picture(lambda picture, height, width: cv2.blur(picture, (width, height))))
def box(maps: Tensor, height: int, width: int) -> Tensor:
    """The mean of a box round each texel."""
    return _filtered(maps, (1 / height,) * height, (1 / width,) * width)


@on_cpu(by_picture(lambda picture, height, width: cv2.dilate(picture, np.ones((height, width), np.uint8))))
def dilate(maps: Tensor, height: int, width: int) -> Tensor:
    """The greatest of a box round each texel. An even box reaches further up and to the left."""
    most = functional.max_pool2d(maps, (height, width), 1, (height // 2, width // 2))
    return most[..., : maps.shape[2], : maps.shape[3]]


@on_cpu(by_picture(lambda picture, height, width: cv2.erode(picture, np.ones((height, width), np.uint8))))
def erode(maps: Tensor, height: int, width: int) -> Tensor:
    return -dilate(-maps, height, width)


@on_cpu(by_picture(lambda mask, limit: cv2.distanceTransform((mask > 0).view(np.uint8), cv2.DIST_L2, 3).clip(0, limit)))
def distance(mask: Tensor, limit: float) -> Tensor:
    """How far each texel lies inside a mask, up to `limit`. A path is steps of two kinds, taken in powers of two."""
    (height, width), nearest = mask.shape[2:], mask * limit
    for (down, across), length in _CHAMFER.items():
        for step in (2**power for power in range(int(limit / length).bit_length())):
            padded = functional.pad(nearest, (step,) * 4, value=limit)
            ahead, behind = (
                padded.narrow(2, step + way * down, height).narrow(3, step + way * across, width)
                for way in (step, -step)
            )
            nearest = torch.minimum(nearest, torch.minimum(ahead, behind).add_(step * length))
    return nearest


_ORDERS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}


def _sample_on_cpu(maps: Tensor, points: Tensor, mode: str = "bilinear") -> Tensor:
    read = by_picture(sampling.sample)
    return joined([read(maps[i : i + 1], at, 0, _ORDERS[mode]) for i, at in enumerate(points.numpy())])


@on_cpu(_sample_on_cpu)
def sample(maps: Tensor, points: Tensor, mode: str = "bilinear") -> Tensor:
    """The maps at points (B, h, w, 2) of x and y, and 0 beyond their edges."""
    grid = 2 * points + 1
    grid[..., 0] /= maps.shape[3]
    grid[..., 1] /= maps.shape[2]
    return functional.grid_sample(maps, grid.sub_(1), mode, align_corners=False)


def source_points(affines: np.ndarray, size: int, device: torch.device) -> Tensor:
    """For each texel of `size`², the point (B, size, size, 2) that `affines` (B, 2, 3) take to it."""
    back = np.array([crops.invert(affine) for affine in affines], np.float32)
    by_x, by_y, origin = torch.from_numpy(back).to(device)[:, None, None].unbind(4)
    steps = torch.arange(size, device=device)[:, None]
    return origin + by_y * steps[:, None] + by_x * steps


def _warp_on_cpu(maps: Tensor, affines: np.ndarray, size: int) -> Tensor:
    move = by_picture(cv2.warpAffine)
    return joined([move(maps[i : i + 1], affine, (size, size)) for i, affine in enumerate(affines)])


@on_cpu(_warp_on_cpu)
def warp(maps: Tensor, affines: np.ndarray, size: int) -> Tensor:
    """Each map through its affine (B, 2, 3) into `size`², and 0 beyond its edges."""
    return sample(maps, source_points(affines, size, maps.device))


def hulls(points: np.ndarray, shape: Sequence[int], device: torch.device) -> Tensor:
    """Masks (B, 1, H, W) of the convex hulls of points (B, N, 2)."""
    drawn = np.zeros((len(points), 1, *shape), np.uint8)
    for (canvas,), corners in zip(drawn, points.round().astype(np.int32), strict=True):
        cv2.fillConvexPoly(canvas, cv2.convexHull(np.ascontiguousarray(corners)), (1,))
    return torch.from_numpy(drawn).to(device).float()
