"""Areas of a head that several stages make from its regions. Each has a value for every vertex."""

import numpy as np

from uvkit.interfaces import HeadModel

IRIS_M = 0.0061  # its radius
_GAZE_M = (0.0015, 0.0005)  # outwards and up from an eyeball's axis: where London's sitters have their pupils


def plain_skin(head: HeadModel) -> np.ndarray:
    """In [0, 1]: neither scalp, nor lids, nor lips."""
    return (1 - head.regions["scalp"]) * (1 - head.regions["lids"]) * (1 - head.regions["lips"])


def trackable(head: HeadModel) -> np.ndarray:
    """Whether optical flow can follow it between views: the face and the ears, without hair."""
    return np.maximum(head.regions["face"], head.regions["ears"]) * (1 - head.regions["scalp"]) > 0.5


def from_iris(points: np.ndarray, eyeballs: np.ndarray) -> np.ndarray:
    """Points (..., 3) on the eyeballs, whose vertices are given, as metres outwards and up from the nearer pupil."""
    folded = np.c_[np.abs(eyeballs[:, 0]), eyeballs[:, 1:]]
    centre = (folded.min(0) + folded.max(0)) / 2
    x, y = np.abs(points[..., 0]) - centre[0] - _GAZE_M[0], points[..., 1] - centre[1] - _GAZE_M[1]
    return np.stack([x, np.where(points[..., 2] > centre[2], y, np.ptp(folded[:, 1]))], -1)  # the back is far from it
