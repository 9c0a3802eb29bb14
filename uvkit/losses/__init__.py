"""Training losses."""

from uvkit.losses.detection import DetectionLoss
from uvkit.losses.landmarks import LandmarkLoss, MaskLoss

__all__ = ["DetectionLoss", "LandmarkLoss", "MaskLoss"]
