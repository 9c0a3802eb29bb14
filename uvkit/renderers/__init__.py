"""Rasteriser back ends."""

from uvkit.renderers.auto import AutoRenderer
from uvkit.renderers.cpu import CPURenderer
from uvkit.renderers.pytorch3d import PyTorch3DRenderer
from uvkit.renderers.tensor import TorchRenderer

__all__ = ["AutoRenderer", "CPURenderer", "PyTorch3DRenderer", "TorchRenderer"]
