"""The networks with their losses, as the Runner trains and tests them."""

from uvkit.models.completion import CompleterModel, CompletionModel
from uvkit.models.detector import DetectorModel
from uvkit.models.distillation import DistillationModel
from uvkit.models.face_generator import FaceEncoderModel, FaceGeneratorModel
from uvkit.models.fitting import FittingModel
from uvkit.models.landmarker import LandmarkerModel
from uvkit.models.recognition import MatchingModel, RecognitionModel

__all__ = [
    "CompleterModel",
    "CompletionModel",
    "DetectorModel",
    "DistillationModel",
    "FaceEncoderModel",
    "FaceGeneratorModel",
    "FittingModel",
    "LandmarkerModel",
    "MatchingModel",
    "RecognitionModel",
]
