"""What a face generator is asked to draw."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from torch import Tensor

from uvkit.structures.base import Structure
from uvkit.structures.face import Face
from uvkit.structures.fit import Camera


@dataclass(frozen=True, eq=False)
class Sketch(Structure):
    """A partly known picture of a head, in FFHQ's crop."""

    picture: Annotated[Tensor, "1 3 S S"]  # in [0, 1]
    known: Annotated[Tensor, "1 1 S S"]  # how much each pixel counts
    camera: Camera
    landmarks_68: Annotated[np.ndarray, "68 2"]
    person: Face  # the photo that the head came from
