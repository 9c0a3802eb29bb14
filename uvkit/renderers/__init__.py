"""Rasteriser back ends."""

from uvkit.renderers.cpu import CPURenderer

__all__ = ["CPURenderer"]
