"""Losses."""

from uvkit.losses.completion import AdversarialLoss, CentreLoss, DetailLoss, L1Loss, MSELoss
from uvkit.losses.detection import DetectionLoss
from uvkit.losses.identity import ArcFaceLoss, ClassCentreLoss, SoftmaxLoss, SphereFaceLoss
from uvkit.losses.landmarks import GapLoss, LandmarkLoss, MaskLoss
from uvkit.losses.projection import (
    FaceLandmarkLoss,
    IdentityLoss,
    LatentPriorLoss,
    PerceptualLoss,
    PhotometricLoss,
    StructuralLoss,
)

__all__ = [
    "AdversarialLoss",
    "ArcFaceLoss",
    "CentreLoss",
    "ClassCentreLoss",
    "DetailLoss",
    "DetectionLoss",
    "FaceLandmarkLoss",
    "GapLoss",
    "IdentityLoss",
    "L1Loss",
    "LandmarkLoss",
    "LatentPriorLoss",
    "MSELoss",
    "MaskLoss",
    "PerceptualLoss",
    "PhotometricLoss",
    "SoftmaxLoss",
    "SphereFaceLoss",
    "StructuralLoss",
]
