"""The networks with their losses, as the Runner trains them."""

from uvkit.models.detector import DetectorModel

__all__ = ["DetectorModel"]
