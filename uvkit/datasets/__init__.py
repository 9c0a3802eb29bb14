"""Training data."""

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # it would call home on import

from uvkit.datasets.detection import DetectionScenes
from uvkit.datasets.landmarks import HeadCrops

__all__ = ["DetectionScenes", "HeadCrops"]
