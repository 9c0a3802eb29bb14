"""Training and test data."""

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # it would call home on import

from uvkit.datasets.annotated import AFLW2000, CFPProfiles, London, ScanRenders
from uvkit.datasets.detection import DetectionScenes
from uvkit.datasets.landmarks import HeadCrops
from uvkit.datasets.uv_maps import SyntheticMaps, UVMaps, UVMixture
from uvkit.datasets.uv_transforms import MatchLight, PhotoView, RandomOcclusion, RandomView, Recolour
from uvkit.datasets.uv_views import SyntheticViews, UVViews

__all__ = [
    "AFLW2000",
    "CFPProfiles",
    "DetectionScenes",
    "HeadCrops",
    "London",
    "MatchLight",
    "PhotoView",
    "RandomOcclusion",
    "RandomView",
    "Recolour",
    "ScanRenders",
    "SyntheticMaps",
    "SyntheticViews",
    "UVMaps",
    "UVMixture",
    "UVViews",
]
