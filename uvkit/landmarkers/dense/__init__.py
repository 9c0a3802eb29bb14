"""Hundreds of points over the whole head, each with its uncertainty, and masks of skin and hair."""

from uvkit.landmarkers.dense.landmarker import DenseLandmarker

__all__ = ["DenseLandmarker"]
