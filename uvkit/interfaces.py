"""The base class of each stage.

A pipeline builds its `head_model` and `renderer` once, and hands them to any constructor with an argument of that name.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from uvkit.structures import Detections, Fit, Fragments, FullUV, Landmarks, NativeMesh, Observation, Photo, UVLayout
from uvkit.structures.base import Structure


class Detector(nn.Module, ABC):
    @abstractmethod
    def forward(self, photo: Photo) -> Detections:
        """Every face in the photo, largest first; an empty batch if there is none."""

    def prominent(self, photo: Photo) -> Detections:
        """The same, but free to leave out faces under a quarter of the largest's size, where that saves time."""
        return self(photo)


class Landmarker(nn.Module, ABC):
    @abstractmethod
    def forward(self, photo: Photo, detections: Detections) -> Landmarks:
        """Points and masks for each detection."""


@dataclass(frozen=True, eq=False)
class HeadModel(Structure):
    """A linear shape space in the head frame, with an atlas in which mirroring the head is a horizontal flip."""

    id: str
    layout: UVLayout
    mean: Annotated[Tensor, "V 3"]
    identity_basis: Annotated[Tensor, "I V 3"]  # one standard deviation each
    expression_basis: Annotated[Tensor, "E V 3"]
    expression_names: tuple[str, ...]
    landmarks_68: Annotated[Tensor, "68"]  # vertex ids, iBUG order
    mirror: Annotated[np.ndarray, "V"]  # each vertex's twin on the other side
    regions: dict[str, np.ndarray]  # by name, a value in [0, 1] for each vertex; docs/extending.md lists them
    interior: Annotated[np.ndarray, "H W 3"]  # the atlas's bottom rows in 8 bits: stock eyes, teeth, tongue and mouth
    native: NativeMesh | None = None  # what is exported, if that is another mesh

    def pupils(self) -> tuple[int, int]:
        """The vertex at the front of the right eyeball, and of the left."""
        x, _, z = self.mean.numpy().T
        right = int(np.where((self.regions["eyes"] > 0.5) & (x < 0), z, -np.inf).argmax())
        return right, int(self.mirror[right])

    def shape(self, identity: Tensor, expression: Tensor | None = None) -> Tensor:
        """Vertices (B, V, 3) for coefficients (B, I) and (B, E); the neutral head without `expression`."""
        vertices = self.mean + torch.tensordot(identity, self.identity_basis, 1)
        return vertices if expression is None else vertices + torch.tensordot(expression, self.expression_basis, 1)


class Fitter(nn.Module, ABC):
    @abstractmethod
    def forward(self, photo: Photo, landmarks: Landmarks) -> Fit:
        """Shape and camera for each face."""


class MultiViewFitter(Fitter):
    @abstractmethod
    def fit_person(self, photos: Sequence[Photo], landmarks: Landmarks) -> Fit:
        """One identity, with a camera and an expression for each photo. `landmarks` holds one face of each."""


class Renderer(ABC):
    @abstractmethod
    def rasterise(self, points: Tensor, triangles: np.ndarray, size: Sequence[int]) -> Fragments:
        """Z-buffer points (B, V, 3) of pixel x, pixel y and depth into pictures of `size` (height, width).

        Both sides of a triangle are drawn. One with a corner at or behind the camera is left out.
        """


class Generator(nn.Module, ABC):
    @abstractmethod
    def forward(self, partial: Tensor, noise: Tensor) -> Tensor:
        """The face window (B, 3, 256, 256), from its colours and visibility (B, 4, 256, 256), all in [0, 1].

        `noise` (B, 3, 256, 256) is standard normal.
        """


class Discriminator(nn.Module, ABC):
    @abstractmethod
    def forward(self, texture: Tensor, partial: Tensor) -> Tensor:
        """Logits, any number for each window, that it is real."""


class Recogniser(nn.Module, ABC):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    @abstractmethod
    def forward(self, faces: Tensor) -> Tensor:
        """Embeddings (B, D) of unit length, of upright faces (B, 3, size, size) in [0, 1]."""


class Completer(nn.Module, ABC):
    @abstractmethod
    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        """The whole atlas for each face. The same seed gives the same result."""
