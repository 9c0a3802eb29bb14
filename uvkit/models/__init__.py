"""The networks with their losses, as the Runner trains them."""

from uvkit.models.detector import DetectorModel
from uvkit.models.landmarker import LandmarkerModel

__all__ = ["DetectorModel", "LandmarkerModel"]
