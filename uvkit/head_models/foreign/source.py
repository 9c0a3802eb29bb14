"""A morphable model as its files give it."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import numpy as np

from uvkit.errors import WeightsError
from uvkit.structures.base import Structure


class Part(IntEnum):
    """Named as the regions of the built-in head."""

    SKIN, EYES, TEETH, MOUTH = range(4)


@dataclass(frozen=True, eq=False)
class SourceModel(Structure):
    """In any metric unit, with the head along any axes, and wound either way."""

    id: str
    mean: Annotated[np.ndarray, "V 3"]
    identity: Annotated[np.ndarray, "I V 3"]  # one standard deviation each
    triangles: Annotated[np.ndarray, "F 3"]
    parts: Annotated[np.ndarray, "V"]
    uv: Annotated[np.ndarray | None, "T 2"] = None
    uv_triangles: Annotated[np.ndarray | None, "F 3"] = None
    landmarks_68: Annotated[np.ndarray | None, "68 3"] = None  # on the mean; NaN where unknown
    expressions: dict[str, np.ndarray] = field(default_factory=dict)  # offsets (V, 3) by their ARKit names

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.triangles.min() <= self.triangles.max() < len(self.mean):
            raise ValueError("its triangles name vertices that it does not have")
        if not (np.isfinite(self.mean).all() and np.isfinite(self.identity).all() and np.ptp(self.mean) > 0):
            raise ValueError("its vertices are not finite numbers")


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Report a failure in the block as a file that is not `what`."""
    try:
        yield
    except FileNotFoundError as error:
        raise WeightsError(f"{error.filename or path}: no such file; {what} is needed") from error
    except KeyError as error:
        raise WeightsError(f"{path}: is not {what} (it lacks {error})") from error
    except (OSError, ValueError, IndexError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise WeightsError(f"{path}: is not {what} ({' '.join(str(error).split())})") from error
