"""MATLAB's .mat files."""

from pathlib import Path

import numpy as np


def read_matlab(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The named variables that the file has. Raises ValueError if it is no .mat file of version 7.2 or earlier."""
    from scipy.io.matlab import MatReadError, loadmat

    with path.open("rb") as file:
        try:
            return loadmat(file, variable_names=names)
        except (MatReadError, NotImplementedError) as error:
            raise ValueError(str(error)) from error
