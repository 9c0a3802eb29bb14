"""Networks that turn a face into an embedding of its identity."""

from uvkit.recognisers.dlib import DlibRecogniser
from uvkit.recognisers.mobile import MobileRecogniser
from uvkit.recognisers.onnx import OnnxRecogniser
from uvkit.recognisers.resnet27 import ResNet27
from uvkit.recognisers.shape import ShapeRecogniser
from uvkit.recognisers.trained import TrainableRecogniser, load_trained

__all__ = [
    "DlibRecogniser",
    "MobileRecogniser",
    "OnnxRecogniser",
    "ResNet27",
    "ShapeRecogniser",
    "TrainableRecogniser",
    "load_trained",
]
