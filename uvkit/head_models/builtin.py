"""The head that ships with uvkit. Its file holds a coarse control mesh, which is subdivided on loading."""

from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array

from uvkit.interfaces import HeadModel
from uvkit.io.weights import SHIPPED, read_tensors
from uvkit.registry import HEAD_MODELS
from uvkit.structures import UVLayout

KIND = "head model"


@HEAD_MODELS.register_module(name="builtin")
def load_builtin(weights: str | Path = SHIPPED / "head.safetensors") -> HeadModel:
    """A whole head with eyes, teeth and tongue, 80 identity components and the 52 ARKit expressions."""
    tensors, metadata = read_tensors(Path(weights), KIND)
    arrays = {name: (value.int() if value.dtype == torch.int16 else value).numpy() for name, value in tensors.items()}
    subdivision = csr_array(tuple(arrays[f"subdivision.{name}"] for name in ("data", "indices", "indptr")))

    def subdivided(offsets_mm: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.stack([subdivision @ offset for offset in offsets_mm.astype(np.float32) / 1000]))

    return HeadModel(
        id=metadata["id"],
        layout=UVLayout(metadata["layout_id"], arrays["triangles"], arrays["uv"], arrays["uv_triangles"]),
        mean=torch.from_numpy(subdivision @ arrays["mean"]),
        identity_basis=subdivided(arrays["identity_mm"]),
        expression_basis=subdivided(arrays["expression_mm"]),
        expression_names=tuple(metadata["expression_names"]),
        landmarks_68=tensors["landmarks_68"],
        mirror=arrays["mirror"],
        regions={
            name.removeprefix("regions."): values / np.float32(255)
            for name, values in arrays.items()
            if name.startswith("regions.")
        },
        interior=arrays["interior"],
    )
