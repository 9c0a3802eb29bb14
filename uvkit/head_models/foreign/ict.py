"""ICT-FaceKit, from the `FaceXModel` folder of its repository."""

import json
import re
from pathlib import Path

import numpy as np

from uvkit.head_models.foreign.adoption import adopt
from uvkit.head_models.foreign.source import Part, SourceModel, reading
from uvkit.interfaces import HeadModel
from uvkit.io.obj import decode_obj, decode_vertices
from uvkit.registry import HEAD_MODELS

# From its README: where each run of vertices ends, and what it is. The rest are lashes and films, which need alpha.
# Its UVs lie in several unit squares, so each run also names its square, and the place and side that this gets in ours.
_RUNS = (
    (9409, Part.SKIN, 0, (0, 1 / 3), 2 / 3),  # face
    (11248, Part.SKIN, 1, (2 / 3, 2 / 3), 1 / 3),  # head and neck
    (13294, Part.MOUTH, 1, (2 / 3, 2 / 3), 1 / 3),
    (14062, Part.SKIN, 1, (2 / 3, 2 / 3), 1 / 3),  # eye sockets
    (17039, Part.MOUTH, 2, (2 / 3, 1 / 3), 1 / 3),  # gums and tongue
    (21451, Part.TEETH, 3, (2 / 3, 0), 1 / 3),
    (22221, Part.EYES, 0, (1 / 3, 0), 1 / 3),  # left sclera
    (23021, Part.EYES, 0, (1 / 3, 0), 1 / 24),  # left iris, which lies behind it, in a corner that it leaves free
    (23791, Part.EYES, 0, (0, 0), 1 / 3),
    (24591, Part.EYES, 0, (0, 0), 1 / 24),
)
_ONE_FOR_BOTH_SIDES = ("browInnerUp", "cheekPuff")


def _arkit_name(name: str) -> str:
    stem, side = re.fullmatch(r"(.*?)(_[LR])?", name).groups()  # type: ignore[union-attr]
    return stem if stem in _ONE_FOR_BOTH_SIDES else stem + {"_L": "Left", "_R": "Right", None: ""}[side]


@HEAD_MODELS.register_module(name="ict")
def load_ict(path: str | Path, components: int = 80) -> HeadModel:
    """ICT-FaceKit, from its `FaceXModel` folder, with its own expressions and UV layout."""
    folder = Path(path) / "FaceXModel" if (Path(path) / "FaceXModel").is_dir() else Path(path)
    ends, parts, squares, places, sides = map(np.array, zip(*_RUNS, strict=True))
    with reading(folder, "ICT-FaceKit's FaceXModel folder"):
        layout, mean = decode_obj((folder / "generic_neutral_mesh.obj").read_bytes())
        index, mean = json.loads((folder / "vertex_indices.json").read_bytes()), mean[: ends[-1]]

        def offsets(name: str) -> np.ndarray:
            return decode_vertices((folder / f"{name}.obj").read_bytes())[: ends[-1]] - mean

        expressions: dict[str, np.ndarray] = {}
        for name in index["expressions"]:
            expressions[_arkit_name(name)] = expressions.get(_arkit_name(name), 0) + offsets(name)
        kept = layout.triangles.max(1) < ends[-1]
        triangles = layout.triangles[kept]
        # The face and the back of the head share vertices, and a triangle belongs to the later run.
        run = np.searchsorted(ends, triangles.max(1), "right")
        corners = layout.uv[layout.uv_triangles[kept]]
        run[(run == 0) & (corners[:, 0, 0] > 1)] = 1
        corners = (corners - squares[run, None, None] * [1, 0]) * sides[run, None, None] + places[run, None]
        _, first, uv_triangles = np.unique(layout.uv_triangles[kept], return_index=True, return_inverse=True)
        source = SourceModel(
            "ict-facekit",
            mean,
            np.stack([offsets(f"identity{i:03}") for i in range(min(components, 100))]),
            triangles,
            parts[np.searchsorted(ends, np.arange(len(mean)), "right")],
            corners.reshape(-1, 2)[first],
            uv_triangles.reshape(-1, 3),
            mean[index["idx_to_landmark_verts"]],
            expressions,
        )
    return adopt(source)
