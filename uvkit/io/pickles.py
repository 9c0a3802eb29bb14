"""Other projects' pickles, read as plain data. Loading one never runs its code."""

import codecs
import pickle
from pathlib import Path
from typing import Any

import numpy as np


class _Inert:
    """Stands for an object of chumpy's or scipy's, and keeps only its state. A chumpy array's values are its `x`."""

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.state["x"], dtype)


_ALLOWED = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy", "_reconstruct"): np.zeros(0).__reduce__()[0],
    ("numpy", "_frombuffer"): np.zeros(1).__reduce_ex__(5)[0],
    ("numpy", "scalar"): np.float64(0).__reduce__()[0],
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin-1"),  # how protocol 2 writes bytes
    **{(module, "_reconstructor"): lambda *_: _Inert() for module in ("copy_reg", "copyreg")},
    **{(module, kind.__name__): kind for module in ("__builtin__", "builtins") for kind in (set, object)},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (package := module.partition(".")[0]) in ("chumpy", "scipy"):
            return _Inert
        if (package, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not plain data")
        return _ALLOWED[package, name]


def read_plain_pickle(path: Path) -> Any:
    """Containers, numbers, text and arrays, from Python 2 or 3."""
    with path.open("rb") as file:
        return _Unpickler(file, encoding="latin-1").load()
