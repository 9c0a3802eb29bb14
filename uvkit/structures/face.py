"""What recognition keeps of a photo."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from uvkit.structures.base import Structure
from uvkit.structures.fit import Fit


@dataclass(frozen=True, eq=False)
class Face(Structure):
    """One face, cut from its photo, with its head. It has no maps where only the picture is needed."""

    picture: Annotated[np.ndarray, "P P 3"]  # 8-bit
    fit: Fit  # a batch of one, in the pixels of `picture`
    texture: Annotated[np.ndarray | None, "S S 3"] = None  # 8-bit
    visibility: Annotated[np.ndarray | None, "S S"] = None  # 8-bit
