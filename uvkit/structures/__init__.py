"""The nouns that the stages hand each other. docs/formats.md defines the coordinate frames."""

from uvkit.structures.face import Box, Embeddings, Face
from uvkit.structures.fit import Camera, Fit
from uvkit.structures.mesh import Fragments, NativeMesh, Rig, TexturedMesh, UVLayout
from uvkit.structures.photo import Detections, Landmarks, Masks, Photo
from uvkit.structures.projection import Sketch
from uvkit.structures.protocol import Pairs, Protocol
from uvkit.structures.truth import Truth
from uvkit.structures.uv import FullUV, Observation, PartialUV, TexturedHead, TextureModel

__all__ = [
    "Box",
    "Camera",
    "Detections",
    "Embeddings",
    "Face",
    "Fit",
    "Fragments",
    "FullUV",
    "Landmarks",
    "Masks",
    "NativeMesh",
    "Observation",
    "Pairs",
    "PartialUV",
    "Photo",
    "Protocol",
    "Rig",
    "Sketch",
    "TextureModel",
    "TexturedHead",
    "TexturedMesh",
    "Truth",
    "UVLayout",
]
