"""What a test set knows about a photo."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from uvkit.structures.base import Structure
from uvkit.structures.mesh import TexturedMesh


@dataclass(frozen=True, eq=False)
class Truth(Structure):
    """Whatever is not known is None."""

    landmarks_68: Annotated[np.ndarray | None, "68 2"] = None  # NaN for a point that is not marked
    scale_px: float | None = None  # what the landmarks' errors are divided by
    rotation: Annotated[np.ndarray | None, "3 3"] = None  # R of the head, were it on the optical axis
    scan: TexturedMesh | None = None  # the true shape, at any scale
    group: str | None = None  # a kind of view, to report on apart
    capture: str | None = None  # shared by the photos of one person with one expression
