"""Training data."""

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # it would call home on import

from uvkit.datasets.detection import DetectionScenes  # noqa: E402

__all__ = ["DetectionScenes"]
