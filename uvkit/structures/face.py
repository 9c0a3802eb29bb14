"""What recognition keeps of a photo, and what it makes of that."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from torch import Tensor

from uvkit.structures.base import Batch, Structure
from uvkit.structures.fit import Fit


@dataclass(frozen=True, eq=False)
class Face(Structure):
    """One face, cut from its photo, with its head. It has no maps where only the picture is needed."""

    picture: Annotated[np.ndarray, "H W 3"]  # 8-bit
    fit: Fit  # a batch of one, in the pixels of `picture`
    texture: Annotated[np.ndarray | None, "S S 3"] = None  # 8-bit
    visibility: Annotated[np.ndarray | None, "S S"] = None  # 8-bit


@dataclass(frozen=True)
class Box:
    """A recogniser's crop, as the upright box of the 68 landmarks."""

    zoom: float  # the crop's height over the box's
    lift: float  # how far its centre lies above the box's, as a share of the box's height
    width: float | None = None  # the crop's width over the box's height, where it is stretched to a square


@dataclass(frozen=True, eq=False)
class Embeddings(Batch):
    """Unit vectors for named views of each face, such as its photo and renders of its head."""

    vectors: Annotated[Tensor, "B V D"]
    yaw_deg: Annotated[Tensor, "B"]  # of the photo
    views: tuple[str, ...]

    def of(self, *views: str) -> Tensor:
        """Those views' vectors (B, len(views), D)."""
        return self.vectors[:, [self.views.index(view) for view in views]]
