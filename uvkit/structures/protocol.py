"""What a test of recognition asks about its pictures, which it knows by their numbers."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from uvkit.structures.base import Structure


@dataclass(frozen=True, eq=False)
class Pairs(Structure):
    pictures: Annotated[np.ndarray, "N 2"]
    same: Annotated[np.ndarray, "N"]
    folds: Annotated[np.ndarray, "N"]


@dataclass(frozen=True, eq=False)
class Protocol(Structure):
    people: Annotated[np.ndarray, "P"]  # a name for each picture
    pairs: dict[str, Pairs] = field(default_factory=dict)  # to verify
    gallery: list[int] = field(default_factory=list)  # one picture of each person
    probes: dict[str, list[int]] = field(default_factory=dict)  # to find in the gallery, by pose or by group
    templates: Annotated[np.ndarray | None, "S 3 2 T"] = None  # of each subject: three poses, twice, in T pictures
    crowds: dict[str, list[int]] = field(default_factory=dict)  # within each, different people are impostors
