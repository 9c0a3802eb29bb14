"""Exporting networks to ONNX and TensorRT."""

from uvkit.deploy.folder import deploy

__all__ = ["deploy"]
