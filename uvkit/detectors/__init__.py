"""Face detectors."""

from uvkit.detectors.centre import CentreDetector

__all__ = ["CentreDetector"]
