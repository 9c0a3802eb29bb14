"""Texture maps, and the finished head."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from torch import Tensor

from uvkit.structures.base import Batch, Structure
from uvkit.structures.fit import Fit
from uvkit.structures.mesh import Rig, TexturedMesh
from uvkit.structures.photo import Photo


@dataclass(frozen=True, eq=False)
class PartialUV(Batch):
    """What a photo shows of the atlas."""

    texture: Annotated[Tensor, "B 3 S S"]  # RGB in [0, 1]; 0 where unseen
    visibility: Annotated[Tensor, "B 1 S S"]  # 0 unseen, 1 seen square on
    layout_id: str
    hair: Annotated[Tensor | None, "B 1 S S"] = None  # probability that a seen texel shows hair


@dataclass(frozen=True, eq=False)
class FullUV(Batch):
    """A complete atlas."""

    texture: Annotated[Tensor, "B 3 S S"]  # RGB in [0, 1]
    layout_id: str


@dataclass(frozen=True, eq=False)
class TextureModel(Structure):
    """A linear model of the face window, in the logarithms of `uvkit.geometry.window.to_logs`."""

    mean: Annotated[Tensor, "3 S S"]
    basis: Annotated[Tensor, "K 3 R R"]  # one standard deviation each, and coarser than the mean
    residual: Annotated[Tensor, "1 R R"]  # the standard deviation of what the basis leaves
    eyes: Annotated[Tensor, "N 6"]  # from `uvkit.geometry.window.cues` to the logarithms of the eyes' gains
    layout_id: str


@dataclass(frozen=True, eq=False)
class Observation(Batch):
    """All that a completer may read about the faces of one photo."""

    partial: PartialUV
    fit: Fit
    photo: Photo


@dataclass(frozen=True, eq=False)
class TexturedHead(Structure):
    """One finished head."""

    mesh: TexturedMesh  # with the photo's expression
    rig: Rig
    visibility: Annotated[np.ndarray, "S S"]  # 8-bit
    fit: Fit  # a batch of one
    head_model_id: str  # the shape space that `fit.identity` belongs to
    faces_in_photo: int
    lit: bool = field(default=False, kw_only=True)  # whether the texture is for an engine to light
