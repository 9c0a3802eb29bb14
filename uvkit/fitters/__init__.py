"""Fitters: from landmarks to shape and camera."""

from uvkit.fitters.landmark import LandmarkFitter
from uvkit.fitters.outline import OutlineFitter

__all__ = ["LandmarkFitter", "OutlineFitter"]
