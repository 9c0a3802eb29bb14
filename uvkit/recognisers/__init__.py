"""Networks that turn a face into an embedding of its identity."""

from uvkit.recognisers.onnx import OnnxRecogniser

__all__ = ["OnnxRecogniser"]
