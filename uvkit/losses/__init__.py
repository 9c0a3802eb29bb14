"""Training losses."""

from uvkit.losses.detection import DetectionLoss

__all__ = ["DetectionLoss"]
