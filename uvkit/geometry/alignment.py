"""The crops that networks see. They come from the fit, which knows the hidden eye too, so they hold at profile."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from uvkit.geometry import crops
from uvkit.geometry.camera import orbit_camera, project, warp_camera
from uvkit.structures import Box, Camera, Face

BACKGROUND = 128  # the grey round a rendered head, which the shipped recogniser and face generator learned on
Framing = Box | Literal["ffhq"] | None
# Eyes, nose and mouth corners in ArcFace's crop of 112², from the picture's left.
FIVE_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)


def five_points(landmarks_68: np.ndarray) -> np.ndarray:
    return np.array([landmarks_68[36:42].mean(0), landmarks_68[42:48].mean(0), *landmarks_68[[30, 48, 54]]])


def similarity(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The map (2, 3) of turn, scale and shift that takes points (N, 2) nearest to their targets."""
    source, target = (each @ np.array([1, 1j]) for each in (points, targets))
    gain = np.vdot(source - source.mean(), target) / np.sum(np.abs(source - source.mean()) ** 2)
    shift = target.mean() - gain * source.mean()
    return np.array([[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]])


def _as_ffhq(landmarks_68: np.ndarray, size: int) -> np.ndarray:
    right, left, _, *corners = five_points(landmarks_68)
    eyes, across = (right + left) / 2, left - right
    down = np.mean(corners, 0) - eyes
    x, y = across + np.array([down[1], -down[0]])
    side = 2 * max(2 * math.hypot(*across), 1.8 * math.hypot(*down))
    return crops.crop_affine(eyes + 0.1 * down, side, size, math.degrees(math.atan2(y, x)))


def align(landmarks_68: np.ndarray, camera: Camera, size: int, box: Framing) -> np.ndarray:
    """The map (2, 3) from a picture onto a crop of `size`²: a `Box`, FFHQ's crop, or by ArcFace's five points."""
    if isinstance(box, str):
        return _as_ffhq(landmarks_68, size)
    if box is None:
        return crops.compose(crops.scaling(size / 112, size / 112), similarity(five_points(landmarks_68), FIVE_POINTS))
    up = camera.R[0, :2, 1].tolist()
    upright = crops.crop_affine(np.zeros(2), 1, 1, math.degrees(math.atan2(up[0], -up[1])))
    points = crops.transform(upright, landmarks_68)
    height, centre = np.ptp(points[:, 1]), (points.min(0) + points.max(0)) / 2
    scale = size / height / np.array([box.width or box.zoom, box.zoom])
    return crops.compose(np.c_[np.diag(scale), (size - 1) / 2 - scale * (centre - [0, box.lift * height])], upright)


def framed_camera(
    landmarks: Tensor, pose_deg: Sequence[float], size: int, box: Framing, jitter: np.ndarray | None = None
) -> Camera:
    """The camera that sees a head with those 68 vertices (1, 68, 3) at a pose, cropped and moved on by `jitter`."""
    camera = orbit_camera(torch.tensor([pose_deg], dtype=torch.float32), size)
    affine = align(project(landmarks, camera)[0, :, :2].numpy(), camera, size, box)
    return warp_camera(camera, torch.from_numpy(affine if jitter is None else crops.compose(jitter, affine))[None])


def aligned_photo(face: Face, size: int, box: Framing, jitter: np.ndarray | None = None) -> np.ndarray:
    """The photo's own crop (size, size, 3), moved on by the map `jitter`."""
    affine = align(face.fit.landmarks_68[0].numpy(), face.fit.camera, size, box)
    return crops.crop(face.picture, affine if jitter is None else crops.compose(jitter, affine), size, None)
