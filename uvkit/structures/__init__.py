"""The nouns that the stages hand each other. docs/formats.md defines the coordinate frames."""

from uvkit.structures.face import Face
from uvkit.structures.fit import Camera, Fit
from uvkit.structures.mesh import Fragments, NativeMesh, Rig, TexturedMesh, UVLayout
from uvkit.structures.photo import Detections, Landmarks, Masks, Photo
from uvkit.structures.truth import Truth
from uvkit.structures.uv import FullUV, Observation, PartialUV, TexturedHead, TextureModel

__all__ = [
    "Camera",
    "Detections",
    "Face",
    "Fit",
    "Fragments",
    "FullUV",
    "Landmarks",
    "Masks",
    "NativeMesh",
    "Observation",
    "PartialUV",
    "Photo",
    "Rig",
    "TextureModel",
    "TexturedHead",
    "TexturedMesh",
    "Truth",
    "UVLayout",
]
