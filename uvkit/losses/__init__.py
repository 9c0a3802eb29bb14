"""Losses."""

from uvkit.losses.completion import AdversarialLoss, CentreLoss, DetailLoss, L1Loss, MSELoss
from uvkit.losses.detection import DetectionLoss
from uvkit.losses.landmarks import GapLoss, LandmarkLoss, MaskLoss

__all__ = [
    "AdversarialLoss",
    "CentreLoss",
    "DetailLoss",
    "DetectionLoss",
    "GapLoss",
    "L1Loss",
    "LandmarkLoss",
    "MSELoss",
    "MaskLoss",
]
