"""The Basel Face Model."""

from pathlib import Path

import numpy as np

from uvkit.head_models.foreign.adoption import adopt
from uvkit.head_models.foreign.source import SourceModel, reading
from uvkit.interfaces import HeadModel
from uvkit.io.matlab import read_matlab
from uvkit.registry import HEAD_MODELS


def _read_2009(path: Path, components: int) -> tuple[np.ndarray, ...]:
    arrays = read_matlab(path, "shapeMU", "shapePC", "shapeEV", "tl")
    basis = arrays["shapePC"][:, :components] * arrays["shapeEV"].ravel()[:components]
    return arrays["shapeMU"], basis, arrays["tl"].astype(np.int64) - 1


def _read_statismo(path: Path, components: int) -> tuple[np.ndarray, ...]:
    import h5py

    with path.open("rb") as stream, h5py.File(stream) as file:
        shape = file["shape/model"]
        mean = shape["mean"][:] + (file["expression/model/mean"][:] if "expression/model/mean" in file else 0)
        basis = shape["pcaBasis"][:, :components] * np.sqrt(shape["pcaVariance"][:components])
        return mean, basis, file["shape/representer/cells"][:].T


@HEAD_MODELS.register_module(name="bfm")
def load_bfm(path: str | Path, components: int = 80) -> HeadModel:
    """The Basel Face Model: 2009's `01_MorphableModel.mat`, or a 2017 or 2019 `.h5` file."""
    path = Path(path)
    read = _read_2009 if path.suffix.lower() == ".mat" else _read_statismo
    with reading(path, "a Basel Face Model (.mat of 2009, or .h5 of 2017 or 2019)"):
        mean, basis, triangles = read(path, components)
        mean, identity = mean.reshape(-1, 3), basis.T.reshape(basis.shape[1], -1, 3)
        source = SourceModel(f"bfm-{path.stem}", mean, identity, triangles.astype(np.int32), np.zeros(len(mean), int))
    return adopt(source)
