"""Areas of a head that several stages make from its regions. Each has a value for every vertex."""

import numpy as np

from uvkit.interfaces import HeadModel


def plain_skin(head: HeadModel) -> np.ndarray:
    """In [0, 1]: neither scalp, nor lids, nor lips."""
    return (1 - head.regions["scalp"]) * (1 - head.regions["lids"]) * (1 - head.regions["lips"])


def trackable(head: HeadModel) -> np.ndarray:
    """Whether optical flow can follow it between views: the face and the ears, without hair."""
    return np.maximum(head.regions["face"], head.regions["ears"]) * (1 - head.regions["scalp"]) > 0.5
