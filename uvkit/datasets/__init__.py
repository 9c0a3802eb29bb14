"""Training and test data."""

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # it would call home on import

from uvkit.datasets.annotated import AFLW2000, CFPProfiles, London, ScanRenders
from uvkit.datasets.detection import DetectionScenes
from uvkit.datasets.face_tests import CFP, LFW, Impostors, InsightfacePairs, LondonPoses, MultiPIEPoses, VGGFace2Poses
from uvkit.datasets.face_transforms import CutOut, Degrade, FaceCrop, RandomPose
from uvkit.datasets.grafting import BorrowedView
from uvkit.datasets.identities import IdentityFolders, InsightfaceRecords
from uvkit.datasets.landmarks import HeadCrops
from uvkit.datasets.seeds import Seeds
from uvkit.datasets.uv_maps import SyntheticMaps, UVMaps, UVMixture
from uvkit.datasets.uv_transforms import MatchLight, PhotoView, RandomOcclusion, RandomView, Recolour
from uvkit.datasets.uv_views import SyntheticViews, UVViews

__all__ = [
    "AFLW2000",
    "CFP",
    "LFW",
    "BorrowedView",
    "CFPProfiles",
    "CutOut",
    "Degrade",
    "DetectionScenes",
    "FaceCrop",
    "HeadCrops",
    "IdentityFolders",
    "Impostors",
    "InsightfacePairs",
    "InsightfaceRecords",
    "London",
    "LondonPoses",
    "MatchLight",
    "MultiPIEPoses",
    "PhotoView",
    "RandomOcclusion",
    "RandomPose",
    "RandomView",
    "Recolour",
    "ScanRenders",
    "Seeds",
    "SyntheticMaps",
    "SyntheticViews",
    "UVMaps",
    "UVMixture",
    "UVViews",
    "VGGFace2Poses",
]
