"""Landmarkers: points and masks for each detected face."""

from uvkit.landmarkers.dense import DenseLandmarker

__all__ = ["DenseLandmarker"]
