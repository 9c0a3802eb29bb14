"""A head model posed in front of a camera."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor

from uvkit.structures.base import Batch


@dataclass(frozen=True, eq=False)
class Camera(Batch):
    """OpenCV pinhole: pixel = K (R x + t), for x in the head frame (metres, +Y up, nose along +Z)."""

    K: Annotated[Tensor, "B 3 3"]
    R: Annotated[Tensor, "B 3 3"]
    t: Annotated[Tensor, "B 3"]


@dataclass(frozen=True, eq=False)
class Fit(Batch):
    """Shape and camera for each face."""

    camera: Camera
    identity: Annotated[Tensor, "B I"]  # in standard deviations of the prior
    expression: Annotated[Tensor, "B E"]  # in [0, 1]
    vertices: Annotated[Tensor, "B V 3"]  # head frame, with the expression
    landmarks_68: Annotated[Tensor, "B 68 2"]  # iBUG order, projected from the mesh
    confidence: Annotated[Tensor, "B"]  # in [0, 1]
