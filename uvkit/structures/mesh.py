"""Meshes, and what a rasteriser makes of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from uvkit.structures.base import Batch, Structure


@dataclass(frozen=True, eq=False)
class UVLayout(Structure):
    """Triangles, anticlockwise from outside, and their place in the atlas. v = 0 is the bottom row, as in OBJ."""

    id: str
    triangles: Annotated[np.ndarray, "F 3"]  # into the vertices
    uv: Annotated[np.ndarray, "T 2"]
    uv_triangles: Annotated[np.ndarray, "F 3"]  # into `uv`


@dataclass(frozen=True, eq=False)
class TexturedMesh(Structure):
    """One still mesh in the head frame: metres, +Y up, nose along +Z."""

    layout: UVLayout
    vertices: Annotated[np.ndarray, "V 3"]
    texture: Annotated[np.ndarray, "S S 3"]  # 8-bit sRGB


@dataclass(frozen=True, eq=False)
class Rig(Structure):
    """A neutral shape and its morph targets. The posed shape is `neutral + weights · offsets`."""

    neutral: Annotated[np.ndarray, "V 3"]
    offsets: Annotated[np.ndarray, "E V 3"]  # exactly zero where a target leaves a vertex alone
    weights: Annotated[np.ndarray, "E"]
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class NativeMesh(Structure):
    """A head model's own mesh, where the stages work on the built-in one in its place. The coefficients are shared."""

    layout: UVLayout
    mean: Annotated[np.ndarray, "V 3"]
    identity_basis: Annotated[np.ndarray, "I V 3"]
    expression_basis: Annotated[np.ndarray, "E V 3"]
    atlas_uv: Annotated[np.ndarray | None, "V 2"]  # each vertex in the built-in atlas; None if `layout` lies in that

    def shape(self, identity: ArrayLike, expression: ArrayLike | None = None) -> np.ndarray:
        """Vertices (V, 3) for coefficients (I,) and (E,); the neutral head without `expression`."""
        vertices = self.mean + np.tensordot(np.asarray(identity), self.identity_basis, 1)
        if expression is None:
            return vertices
        return vertices + np.tensordot(np.asarray(expression), self.expression_basis, 1)


@dataclass(frozen=True, eq=False)
class Fragments(Batch):
    """The nearest triangle at each pixel centre."""

    face: Annotated[Tensor, "B H W"]  # -1 where there is none
    barycentric: Annotated[Tensor, "B H W 3"]  # perspective-correct; 0 where there is none
    depth: Annotated[Tensor, "B H W"]  # infinite where there is none
