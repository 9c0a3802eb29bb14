"""The renderer that suits the device."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from uvkit.interfaces import Renderer
from uvkit.registry import RENDERERS
from uvkit.renderers.cpu import CPURenderer
from uvkit.renderers.tensor import TorchRenderer
from uvkit.structures import Fragments


@RENDERERS.register_module(name="auto")
class AutoRenderer(Renderer):
    """`cpu` for points on the CPU, and `torch` for points on any other device."""

    def rasterise(self, points: Tensor, triangles: np.ndarray, size: Sequence[int]) -> Fragments:
        return (CPURenderer() if points.is_cpu else TorchRenderer(points.device)).rasterise(points, triangles, size)
