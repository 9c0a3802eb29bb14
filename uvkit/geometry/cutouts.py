"""Parts of photos as maps in [0, 1], cut on the device that each photo is on."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from uvkit.geometry import crops, maps
from uvkit.geometry.device import as_maps, on_cpu
from uvkit.structures import Photo


def _region_on_cpu(photo: Photo, points: np.ndarray, shrink: float) -> tuple[Tensor, np.ndarray]:
    part, affine = crops.region(photo.pixels, points, shrink)
    return as_maps(part / np.float32(255)), affine


@on_cpu(_region_on_cpu)
def region(photo: Photo, points: np.ndarray, shrink: float) -> tuple[Tensor, np.ndarray]:
    """`crops.region` as a batch of one."""
    step, (top, left), (height, width), affine = crops.blocks(photo.pixels.shape, points, shrink)
    return avg_pool2d(photo.maps[..., top : top + height * step, left : left + width * step] / 255, step), affine


def _squares_on_cpu(photos: Sequence[Photo], affines: np.ndarray, size: int) -> Tensor:
    pictures = (crops.crop(photo.pixels, affine, size) for photo, affine in zip(photos, affines, strict=True))
    return torch.from_numpy(np.array([cv2.split(picture) for picture in pictures])).float().div_(255)


@on_cpu(_squares_on_cpu)
def squares(photos: Sequence[Photo], affines: np.ndarray, size: int) -> Tensor:
    """`crops.crop` of each photo, through its own of `affines` (B, 2, 3)."""
    parts, onto = [], []
    for photo, affine in zip(photos, affines, strict=True):
        part, to_part = region(photo, *crops.source(affine, size))
        parts.append(part - crops.PADDING / 255)
        onto.append(crops.compose(affine, crops.invert(to_part)))
    points = maps.source_points(np.array(onto), size, photos[0].device).split(1)
    return torch.cat([maps.sample(*pair) for pair in zip(parts, points, strict=True)]) + crops.PADDING / 255
