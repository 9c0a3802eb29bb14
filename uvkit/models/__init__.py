"""The networks with their losses, as the Runner trains and tests them."""

from uvkit.models.completion import CompleterModel, CompletionModel
from uvkit.models.detector import DetectorModel
from uvkit.models.fitting import FittingModel
from uvkit.models.landmarker import LandmarkerModel

__all__ = ["CompleterModel", "CompletionModel", "DetectorModel", "FittingModel", "LandmarkerModel"]
