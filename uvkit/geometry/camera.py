"""Pinhole cameras and head poses. docs/formats.md defines the frames."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.structures import Camera

FACING = np.diag([1.0, -1.0, -1.0])  # R of an upright head that looks into the lens
POSE_GROUPS_DEG = range(-90, 91, 15)
_POSE_SIGNS = np.array([-1.0, -1.0, 1.0])


def project(vertices: Tensor, camera: Camera) -> Tensor:
    """Head-frame points (B, V, 3) as pixel x, pixel y and depth."""
    rows = torch.baddbmm(camera.K @ camera.t[..., None], camera.K @ camera.R, vertices.mT)  # long rows vectorise
    return torch.cat([rows[:, :2] / rows[:, 2:], rows[:, 2:]], 1).mT


def intrinsics(focal_px: Tensor, size: Sequence[int]) -> Tensor:
    """K (B, 3, 3) with square pixels and the principal point in the middle of a (height, width) picture."""
    K = torch.eye(3, dtype=focal_px.dtype).repeat(len(focal_px), 1, 1)
    K[:, 0, 0] = K[:, 1, 1] = focal_px
    K[:, 0, 2], K[:, 1, 2] = (size[1] - 1) / 2, (size[0] - 1) / 2
    return K


def warp_camera(camera: Camera, affine: Tensor) -> Camera:
    """The camera of a picture that was warped by `affine` (B, 2, 3)."""
    return Camera(torch.cat([affine.to(camera.K) @ camera.K, camera.K[:, 2:]], 1), camera.R, camera.t)


def _turn(vector: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(vector)[0]


def rotation_from_pose(pose_deg: Tensor) -> Tensor:
    """R (B, 3, 3) of a head on the optical axis with the given yaw, pitch and roll (B, 3)."""
    (x, y, z), angles = np.eye(3), np.radians(pose_deg.double().numpy() * _POSE_SIGNS)
    turns = [_turn(roll * z) @ _turn(pitch * x) @ _turn(yaw * y) @ FACING for yaw, pitch, roll in angles]
    return torch.from_numpy(np.array(turns).reshape(-1, 3, 3)).to(pose_deg)


def pose_deg(camera: Camera) -> Tensor:
    """Yaw, pitch and roll (B, 3) against the line of sight, so that a head's place in the picture does not matter.

    Positive yaw turns the nose to the picture's right, pitch raises it, and roll is clockwise.
    """
    sight = torch.nn.functional.normalize(camera.t.double(), dim=1).numpy()
    axes = np.cross(sight, [0.0, 0.0, 1.0]) / np.sinc(np.arccos(sight[:, 2:].clip(-1, 1)) / np.pi)
    turn = np.array([_turn(axis) for axis in axes]) @ camera.R.double().numpy() @ FACING
    yaw, roll = np.arctan2(-turn[:, 2, 0], turn[:, 2, 2]), np.arctan2(-turn[:, 0, 1], turn[:, 1, 1])
    angles = np.stack([yaw, np.arcsin(turn[:, 2, 1].clip(-1, 1)), roll], 1)
    return torch.from_numpy(np.degrees(angles) * _POSE_SIGNS).to(camera.R)


def pose_group(yaw_deg: float) -> int:
    """The nearest of the UV-GAN paper's 13 pose groups, by its yaw: -90 to 90 in steps of 15."""
    return min(POSE_GROUPS_DEG, key=lambda group: abs(group - yaw_deg))


def orbit_camera(pose_deg: Tensor, size: int, span_m: float = 0.32, distance_m: float = 1.2) -> Camera:
    """Cameras that see the head's origin at poses (B, 3), in a square picture that covers `span_m` there."""
    count = len(pose_deg)
    K = intrinsics(torch.full((count,), size * distance_m / span_m), (size, size))
    return Camera(K, rotation_from_pose(pose_deg.float()), torch.tensor([0.0, 0.0, distance_m]).repeat(count, 1))
