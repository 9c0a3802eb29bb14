"""A photo, and what the networks find in it. Pixel centres lie on integers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import torch
from torch import Tensor

from uvkit.structures.base import Batch, Structure


@dataclass(frozen=True, eq=False)
class Photo(Structure):
    """An upright picture in 8-bit sRGB."""

    pixels: Annotated[np.ndarray, "H W 3"]
    name: str = "picture"
    focal_px: float | None = None  # from EXIF, where it gives one
    usable: Annotated[np.ndarray | None, "H W"] = None  # bool; False where transparent or masked out
    device: torch.device = field(default=torch.device("cpu"), kw_only=True)  # where stages work on it

    def to(self, device: torch.device | str) -> Self:
        return self if self.device == torch.device(device) else replace(self, device=torch.device(device))

    @cached_property
    def maps(self) -> Tensor:
        """The pixels (1, 3, H, W) on the `device`. They are not to be written to."""
        return torch.from_dlpack(np.ascontiguousarray(self.pixels)).to(self.device)[None].permute(0, 3, 1, 2)


@dataclass(frozen=True, eq=False)
class Detections(Batch):
    """The faces of one photo, largest first. A box spans forehead to chin and cheek to cheek."""

    boxes: Annotated[Tensor, "B 4"]  # left, top, right, bottom
    scores: Annotated[Tensor, "B"]  # in [0, 1]


@dataclass(frozen=True, eq=False)
class Masks(Batch):
    """What each pixel of a square crop around a head shows. Whatever is neither skin nor hair is not the head."""

    skin: Annotated[Tensor, "B S S"]  # probability; eyes, mouth, ears and bare neck count as skin
    hair: Annotated[Tensor, "B S S"]  # probability
    from_photo: Annotated[Tensor, "B 2 3"]  # affine map from photo pixels to mask pixels


@dataclass(frozen=True, eq=False)
class Landmarks(Batch):
    """Where vertices of the head model lie in the photo, hidden ones included."""

    points: Annotated[Tensor, "B L 2"]
    sigma_px: Annotated[Tensor, "B L"]  # expected error along each axis; infinite for a point to ignore
    vertex_ids: Annotated[Tensor, "L"]
    confidence: Annotated[Tensor, "B"]  # in [0, 1]: that this is a face at all
    masks: Masks | None = None
