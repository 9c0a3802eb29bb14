"""Fitters: from landmarks to shape and camera."""

from uvkit.fitters.joint import JointFitter
from uvkit.fitters.landmark import LandmarkFitter
from uvkit.fitters.outline import OutlineFitter
from uvkit.fitters.photometric import PhotometricFitter

__all__ = ["JointFitter", "LandmarkFitter", "OutlineFitter", "PhotometricFitter"]
