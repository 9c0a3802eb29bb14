"""Fitters: from landmarks to shape and camera."""

from uvkit.fitters.landmark import LandmarkFitter

__all__ = ["LandmarkFitter"]
