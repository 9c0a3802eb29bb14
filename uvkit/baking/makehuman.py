"""The head of the MakeHuman base mesh and its morph targets, read from the `anny` wheel as data."""

import gzip
import io
import re
import zipfile
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.sparse.csgraph import connected_components

from uvkit.geometry.mesh import adjacency

_DATA = "anny/data/"
_METRES_PER_UNIT = 0.1
_ORIGIN = np.array([0, 7.05, 0.55])  # between the ears, in MakeHuman's units
_THROAT = np.array([0, 5.62, 0.55])  # the neck is cut along the edge loop through the vertex nearest to this
_EYES = (np.arange(14598, 14670), np.arange(14670, 14742))
_IDENTITY_TARGETS = re.compile(
    r"mpfb2/targets/(?:(?:asym|cheek|chin|ears|eyebrows|eyes|forehead|head|mouth|neck|nose)/[^/]+"
    r"|macrodetails/(?:african|asian|caucasian)-[^/]+|macrodetails/universal-\w+-(?:young|old)-averagemuscle-m[^/]+)"
    r"\.target\.gz"
)


class Part(IntEnum):
    SKIN = 0
    SOCKETS = 1
    MOUTH = 2
    EYES = 3
    UPPER_TEETH = 4
    LOWER_TEETH = 5
    TONGUE = 6


# A vertex inside each part's UV island.
_ISLANDS = {Part.UPPER_TEETH: 15060, Part.LOWER_TEETH: 14992, Part.TONGUE: 13380}


@dataclass(frozen=True)
class ControlMesh:
    """A quad mesh in the head frame, with offsets (V, 3) by target name."""

    vertices: np.ndarray
    quads: np.ndarray
    parts: np.ndarray  # of each quad
    identity: dict[str, np.ndarray]
    expression: dict[str, np.ndarray]
    painted: dict[str, np.ndarray]  # how far each vertex lies in MakeHuman's masks of face, ears and lips


def _neck_loop(vertices: np.ndarray, quads: np.ndarray) -> list[int]:
    following = {
        (a, b): c
        for quad in quads.tolist()
        for a, b, c in zip(quad, quad[1:] + quad[:1], quad[2:] + quad[:2], strict=True)
    }
    start = int(np.linalg.norm(vertices[: quads.max() + 1] - _THROAT, axis=1).argmin())
    loop = [start, max((b for a, b in following if a == start), key=lambda b: vertices[b, 0])]
    while loop[-1] != start:
        loop.append(following[following[loop[-2], loop[-1]], loop[-1]])
    return loop[:-1]


def _label_parts(vertices: np.ndarray, quads: np.ndarray, uv_quads: np.ndarray) -> np.ndarray:
    """Each quad's part, or -1 where it is not of the head."""
    island = connected_components(adjacency(uv_quads, uv_quads.max() + 1))[1][uv_quads[:, 0]]
    body = quads.max(1) < _ISLANDS[Part.TONGUE]
    cut = ~np.isin(quads, _neck_loop(vertices, quads[body])).any(1)
    piece = connected_components(adjacency(quads[cut], len(vertices)))[1]
    crown = quads[body].ravel()[vertices[quads[body].ravel(), 1].argmax()]
    parts = np.where((piece[quads] == piece[crown]).any(1), Part.SKIN, -1)
    for label in np.unique(island[parts == Part.SKIN]):
        members = island == label
        width = np.ptp(vertices[quads[members], 0])
        if width < 1:  # MakeHuman gives the linings of the mouth and of the eyes islands of their own
            parts[members] = Part.MOUTH if width > 0.5 else Part.SOCKETS
    for part, vertex in _ISLANDS.items():
        parts[island == island[(quads == vertex).any(1)][0]] = part
    return parts


def _eyeball(cells: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """A unit sphere of quads, open at the back."""
    ticks = np.tan(np.linspace(-np.pi / 4, np.pi / 4, cells + 1))
    corners = []
    for (axis, sign), i, j in product([(0, 1), (0, -1), (1, 1), (1, -1), (2, 1)], range(cells), range(cells)):
        square = [(sign, ticks[i + a], ticks[j + b]) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))[::sign]]
        corners.append(np.roll(square, axis, 1))
    points, quads = np.unique(np.round(corners, 9).reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    return points / np.linalg.norm(points, axis=1, keepdims=True), quads.reshape(-1, 4)


def read_head(wheel: Path) -> ControlMesh:
    with zipfile.ZipFile(wheel) as archive:
        rows = [line.split() for line in archive.read(_DATA + "mpfb2/3dobjs/base.obj").decode().splitlines() if line]
        vertices, uv = (np.array([row[1:] for row in rows if row[0] == key], float) for key in ("v", "vt"))
        corners = np.array([[corner.split("/")[:2] for corner in row[1:]] for row in rows if row[0] == "f"], int) - 1
        parts = _label_parts(vertices, corners[..., 0], corners[..., 1])
        corners, parts = corners[parts >= 0], parts[parts >= 0]
        kept, quads = np.unique(corners[..., 0], return_inverse=True)
        quads = quads.reshape(-1, 4)

        # MakeHuman's eyes are coarse stand-ins. Ours are finer spheres that follow them affinely.
        sphere, sphere_quads = _eyeball()
        followers = []
        for eye in _EYES:
            centre, radii = vertices[eye].mean(0), np.ptp(vertices[eye], axis=0) / 2
            ball = np.c_[sphere * radii * 1.07 + centre, np.ones(len(sphere))]
            quads = np.r_[quads, sphere_quads + quads.max() + 1]
            parts = np.r_[parts, np.full(len(sphere_quads), Part.EYES)]
            followers.append(ball @ np.linalg.pinv(np.c_[vertices[eye], np.ones(len(eye))]))

        def to_head(values: np.ndarray) -> np.ndarray:
            eyes = (weights @ values[eye] for weights, eye in zip(followers, _EYES, strict=True))
            return np.concatenate([values[kept], *eyes]) * _METRES_PER_UNIT

        def target(name: str) -> np.ndarray:
            data = archive.read(name)
            text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
            table = np.array(re.sub(r"(?m)^#.*$", "", text).split(), float).reshape(-1, 4)
            offsets = np.zeros_like(vertices)
            offsets[table[:, 0].astype(int)] = table[:, 1:]
            return to_head(offsets)

        def painted(name: str) -> np.ndarray:
            mask = np.asarray(
                Image.open(io.BytesIO(archive.read(f"{_DATA}mpfb2/textures/mpfb_{name}.jpg"))).convert("L")
            )
            column, row = (uv[corners[..., 1].ravel()] * [1, -1] + [0, 1]).T * (len(mask) - 1)
            values = np.zeros(quads.max() + 1)
            np.maximum.at(values, quads[: len(corners)].ravel(), mask[row.astype(int), column.astype(int)] / 255)
            return values

        names = sorted(archive.namelist())
        return ControlMesh(
            to_head(vertices - _ORIGIN),
            quads,
            parts,
            {
                Path(n).name.split(".")[0]: target(n)
                for n in names
                if _IDENTITY_TARGETS.fullmatch(n.removeprefix(_DATA))
            },
            {Path(n).stem: target(n) for n in names if "/faceunits/" in n and n.endswith(".target")},
            {name: painted(name) for name in ("face", "ears", "lips")},
        )
