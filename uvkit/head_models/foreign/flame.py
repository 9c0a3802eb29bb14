"""FLAME."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy  # loads `csgraph` on first use

from uvkit.geometry.mesh import adjacency
from uvkit.head_models.foreign.adoption import adopt
from uvkit.head_models.foreign.source import Part, SourceModel, reading
from uvkit.interfaces import HeadModel
from uvkit.io.obj import decode_obj
from uvkit.io.pickles import read_plain_pickle
from uvkit.registry import HEAD_MODELS

_IDENTITY_COMPONENTS = 300  # the expressions follow them


def _arrays(path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".npz":
        return read_plain_pickle(path)
    with np.load(path, allow_pickle=False) as file:
        wanted = ("v_template", "f", "shapedirs", "vt", "ft", "lmk_face_idx", "lmk_b_coords")
        return {name: file[name] for name in wanted if name in file}


def _layout(path: Path, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with reading(path, "FLAME's template .obj, or its texture .npz"):
        if path.suffix.lower() == ".obj":
            layout, _ = decode_obj(path.read_bytes())
            uv, uv_triangles = layout.uv, layout.uv_triangles
            if not np.array_equal(layout.triangles, triangles):
                raise ValueError("its triangles are not the model's")
        else:
            arrays = _arrays(path)
            uv, uv_triangles = arrays["vt"], arrays["ft"]
        return uv[: uv_triangles.max() + 1].reshape(uv_triangles.max() + 1, 2), uv_triangles.astype(np.int32)


def _landmarks(path: Path, corners: np.ndarray) -> np.ndarray:
    with reading(path, "FLAME's embedding of 51 or 68 landmarks"):
        arrays = _arrays(path)
        points = np.einsum("lc,lcd->ld", arrays["lmk_b_coords"], corners[np.asarray(arrays["lmk_face_idx"], int)])
        if len(points) not in (51, 68):
            raise ValueError(f"it has {len(points)}")
        return np.r_[np.full((68 - len(points), 3), np.nan), points]


@HEAD_MODELS.register_module(name="flame")
def load_flame(
    path: str | Path, uv: str | Path | None = None, landmarks: str | Path | None = None, components: int = 80
) -> HeadModel:
    """FLAME's .pkl or .npz, in the layout of its template .obj if `uv` names that.

    Its static `landmarks` embedding makes lids and lips agree more closely with the built-in head's.
    """
    path = Path(path)
    with reading(path, "a FLAME model"):
        arrays = _arrays(path)
        mean, triangles = np.asarray(arrays["v_template"]), np.asarray(arrays["f"], np.int32)
        identity = np.asarray(arrays["shapedirs"])[..., : min(components, _IDENTITY_COMPONENTS)].transpose(2, 0, 1)
        pieces = scipy.sparse.csgraph.connected_components(adjacency(triangles, len(mean)))[1]
        layout = (None, None) if uv is None else _layout(Path(uv), triangles)
        source = SourceModel(
            f"flame-{path.stem}",
            mean,
            identity,
            triangles,
            np.where(pieces == np.bincount(pieces).argmax(), Part.SKIN, Part.EYES),
            layout[0],
            layout[1],
            None if landmarks is None else _landmarks(Path(landmarks), mean[triangles]),
        )
    return adopt(source)
