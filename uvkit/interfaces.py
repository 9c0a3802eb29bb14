"""The base class of each stage.

A pipeline builds its `head_model` and `renderer` once, and hands them to any constructor with an argument of that name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from uvkit.structures import (
    Box,
    Detections,
    Embeddings,
    Face,
    Fit,
    Fragments,
    FullUV,
    Landmarks,
    NativeMesh,
    Observation,
    PartialUV,
    Photo,
    UVLayout,
)
from uvkit.structures.base import Structure


class Stage(nn.Module, ABC):
    """`forward` serves one photo, on the CPU. The pipeline calls `each`, which by default is `forward` in a loop.

    A stage that overrides `each` gets several photos at once, and tensors on the photos' device.
    """

    def __init_subclass__(cls) -> None:
        """An inherited `each` would pass over a subclass's own `forward`."""
        if Stage not in cls.__bases__ and "each" not in vars(cls) and vars(cls).keys() & {"forward", "prominent"}:
            cls.each = next(base for base in cls.__mro__ if Stage in base.__bases__).each  # type: ignore[attr-defined]


class Detector(Stage):
    @abstractmethod
    def forward(self, photo: Photo) -> Detections:
        """Every face in the photo, largest first; an empty batch if there is none."""

    def prominent(self, photo: Photo) -> Detections:
        """The same, but free to leave out faces under a quarter of the largest's size, where that saves time."""
        return self(photo)

    def each(self, photos: Sequence[Photo], every: bool) -> list[Detections]:
        """Each photo's faces, or just its `prominent` ones, on the CPU."""
        return [(self if every else self.prominent)(photo.to("cpu")) for photo in photos]


class Landmarker(Stage):
    @abstractmethod
    def forward(self, photo: Photo, detections: Detections) -> Landmarks:
        """Points and masks for each detection."""

    def each(self, photos: Sequence[Photo], detections: Detections) -> Landmarks:
        """The same, where each detection lies in its own photo. Only the masks may be off the CPU."""
        return Landmarks.cat([self(photo.to("cpu"), face) for photo, face in zip(photos, detections, strict=True)])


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

    def skin_rows(self, size: int) -> int:
        """How many rows of an atlas of `size`² lie above the `interior`."""
        return round((1 - len(self.interior) / self.interior.shape[1]) * size)

    def shape(self, identity: Tensor, expression: Tensor | None = None) -> Tensor:
        """Vertices (B, V, 3) for coefficients (B, I) and (B, E); the neutral head without `expression`."""
        vertices = self.mean + torch.tensordot(identity, self.identity_basis, 1)
        return vertices if expression is None else vertices + torch.tensordot(expression, self.expression_basis, 1)


class Fitter(Stage):
    @abstractmethod
    def forward(self, photo: Photo, landmarks: Landmarks) -> Fit:
        """Shape and camera for each face."""

    def each(self, photos: Sequence[Photo], landmarks: Landmarks) -> Fit:
        """The same, where each face lies in its own photo."""
        return Fit.cat([self(photo.to("cpu"), face) for photo, face in zip(photos, landmarks.to("cpu"), strict=True)])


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


class FaceGenerator(nn.Module, ABC):
    """A frozen network that draws faces of `size`² in FFHQ's crop, from latents (B, *`latent_shape`).

    Its pictures hold nothing finer than a Gaussian of `blur_px`. Its `encoder` gives a face's normal coordinates.
    """

    def __init__(self, size: int, latent_shape: tuple[int, int], blur_px: float = 0) -> None:
        super().__init__()
        self.size, self.latent_shape, self.blur_px = size, latent_shape, blur_px
        self.free_slots = latent_shape[0]  # the first slots of the latent, which a `draft` depends on
        self.encoder: nn.Module | None = None

    def latents(self, normal: Tensor) -> Tensor:
        """The latents at coordinates in which faces are standard normal."""
        return normal

    @abstractmethod
    def forward(self, latents: Tensor) -> Tensor:
        """Faces (B, 3, size, size), in [0, 1] but not clamped."""

    def draft(self, latents: Tensor, size: int) -> Callable[[Tensor], Tensor]:
        """A stand-in that draws at `size`², which may be cheaper for being right only near these latents."""
        return lambda near: nn.functional.adaptive_avg_pool2d(self(near), size)


class Discriminator(nn.Module, ABC):
    @abstractmethod
    def forward(self, texture: Tensor, partial: Tensor) -> Tensor:
        """Logits, any number for each window, that it is real."""


class Recogniser(nn.Module, ABC):
    """Faces are cropped to `size`² by ArcFace's five points, or by a `box`."""

    def __init__(self, size: int, box: Box | dict[str, float] | None = None) -> None:
        super().__init__()
        self.size, self.box = size, Box(**box) if isinstance(box, dict) else box

    @abstractmethod
    def forward(self, faces: Tensor) -> Tensor:
        """Embeddings (B, D) of unit length, of upright faces (B, 3, size, size) in [0, 1]."""

    def describe(self, faces: Tensor, fit: Fit) -> Tensor:
        """The same for several views of one face, whose `fit` a recogniser may read in their place."""
        return self(faces)


Painter = Callable[[Face, int, Box | None], np.ndarray]  # an 8-bit view of a face, at a recogniser's size and box


class Matcher(ABC):
    """A way to compare two faces: which views of each are embedded, and how those give a score."""

    def painters(self, head_model: HeadModel, renderer: Renderer) -> dict[str, Painter]:
        """The views that it needs beside "photo", by name. Matchers that share a name share the view."""
        return {}

    @abstractmethod
    def __call__(self, first: Embeddings, second: Embeddings) -> Tensor:
        """Scores (B,) in [-1, 1], pair by pair, and the same either way round."""


class Completer(Stage):
    heavy = False  # whether one photo is worth several threads, though their number changes how sums are rounded

    @abstractmethod
    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        """The whole atlas for each face. The same seed gives the same result."""

    def each(self, photos: Sequence[Photo], partial: PartialUV, fit: Fit, *, seed: int) -> FullUV:
        """The same, where each face lies in its own photo."""
        faces = zip(partial.to("cpu"), fit.to("cpu"), (photo.to("cpu") for photo in photos), strict=True)
        return FullUV.cat([self(Observation(*face), seed=seed) for face in faces])
