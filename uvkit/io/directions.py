"""Directions in a face generator's latent space, along which one attribute changes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from uvkit.errors import WeightsError
from uvkit.io.weights import SHIPPED, read_tensors, write_tensors

SHIPPED_DIRECTIONS = SHIPPED / "directions.safetensors"
_KIND = "latent directions"


def write_directions(path: Path, directions: Mapping[str, Tensor], generator: str, examples: int) -> None:
    write_tensors(
        path,
        _KIND,
        {name: values.clone() for name, values in directions.items()},
        {"generator": generator, "examples": examples},
    )


def read_directions(path: Path, generator: str, latent_shape: tuple[int, int]) -> dict[str, Tensor]:
    """By name. A .npy file, as InterFaceGAN's are, holds one, which is named after the file."""
    if path.suffix.lower() == ".npy":
        try:
            directions = {path.stem: torch.from_numpy(np.load(path, allow_pickle=False).astype(np.float32))}
        except (OSError, ValueError, EOFError) as error:
            raise WeightsError(f"{path}: cannot be read as an array of numbers ({error})") from error
    else:
        directions, metadata = read_tensors(path, _KIND)
        if metadata["generator"] != generator:
            raise WeightsError(
                f"{path}: is for the generator {metadata['generator']}; make some with tools/fit_directions.py"
            )
    slots, dimension = latent_shape
    if any(values.numel() not in (dimension, slots * dimension) for values in directions.values()):
        raise WeightsError(f"{path}: does not fit this generator, whose latents are {slots} x {dimension}")
    return {name: values.float().reshape(-1, dimension) for name, values in directions.items()}
