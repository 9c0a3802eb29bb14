"""The atlas. The head's left half is laid out, and the right half is its exact horizontal flip.

The skin is one rectangle, cut from the crown down the back. Eyes, teeth, tongue and mouth lie in a strip below it.
"""

import numpy as np

from uvkit.baking.flatten import flatten
from uvkit.baking.makehuman import Part
from uvkit.baking.surface import Surface
from uvkit.geometry.mesh import boundary_loop
from uvkit.structures import UVLayout

LAYOUT_ID = "uvkit-atlas-1"

# Left, bottom, right and top of each part's left half, in 256ths of the atlas.
_BOXES = {
    Part.SKIN: (128, 36, 256, 256),
    Part.UPPER_TEETH: (128, 17, 176, 33),
    Part.LOWER_TEETH: (128, 1, 176, 15),
    Part.EYES: (179, 1, 211, 33),
    Part.TONGUE: (214, 1, 232, 33),
    Part.MOUTH: (235, 1, 255, 33),
}
_FACE_UV_PER_METRE = 3.15
_CROWN_Z = (0.01, -0.07)  # the cut runs from the first of these, and turns down the atlas's side at the second


def _compact(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ids, local = np.unique(triangles, return_inverse=True)
    return ids, vertices[ids], local.reshape(-1, 3)


def _skin(surface: Surface, mean: np.ndarray, regions: dict[str, np.ndarray]) -> np.ndarray:
    """Unit-square coordinates by vertex. The mouth's lining is flattened too, tiny, as it holds the lips together."""
    chosen = np.isin(surface.parts, [Part.SKIN, Part.SOCKETS, Part.MOUTH])
    chosen[len(chosen) // 2 :] = False
    triangles, parts = surface.triangles[chosen], surface.parts[chosen]
    ids, points, local = _compact(mean, triangles)
    rim = boundary_loop(local)
    midline = rim[surface.mirror[ids[rim]] == ids[rim]]
    top = midline[points[midline, 1] > 0.03]
    crown, back = (top[np.abs(points[top, 2] - z).argmin()] for z in _CROWN_Z)
    off_midline = ~np.isin(rim, midline)
    throat, nape = (rim[~off_midline & np.roll(off_midline, shift)].item() for shift in (-1, 1))

    face, neck, ears = (regions[name][triangles].mean(1) for name in ("face", "neck", "ears"))
    scale = np.select(
        [parts == Part.MOUTH, parts == Part.SOCKETS], [0.07, 0.2], 0.3 + 0.7 * face + 0.12 * (neck + ears) * (1 - face)
    )
    weight = np.where(parts == Part.SKIN, 0.15 + 0.85 * face + 0.3 * (neck + ears), 0.15)
    size = np.diff(np.reshape(_BOXES[Part.SKIN], (2, 2)), axis=0)[0] / 256
    uv = np.zeros((len(mean), 2))
    uv[ids] = flatten(points, local, [crown, throat, nape, back], size, scale * _FACE_UV_PER_METRE, weight) / size
    return uv


def _eye(points: np.ndarray) -> np.ndarray:
    """Azimuthal about the line of sight, with the front enlarged."""
    radius = np.ptp(points[:, 0]) / 2
    offset = points - [*(points.min(0) + points.max(0))[:2] / 2, points[:, 2].max() - radius]
    across = np.linalg.norm(offset[:, :2], axis=1)
    reach = np.tanh(np.arctan2(across, offset[:, 2]) / 1.4)
    return 0.5 + offset[:, :2] * (0.5 * reach / reach.max() / np.maximum(across, 1e-9))[:, None]


def _inner_part(points: np.ndarray, triangles: np.ndarray, on_midline: np.ndarray) -> np.ndarray:
    """Unit-square coordinates, starting on the midline."""
    rim = boundary_loop(triangles)
    rim = np.roll(rim, -int((on_midline[rim] & ~np.roll(on_midline[rim], 1)).argmax()))
    # A row of teeth is a strip, whose far end is as wide as its end on the midline. The other parts are pouches.
    near = min(int(on_midline[rim].sum()) - 1, len(rim) // 4)
    stops = [0, near, len(rim) // 2, len(rim) // 2 + near]
    sides = np.linalg.norm(np.diff(points[[*rim, rim[0]]], axis=0), axis=1)
    size, ones = np.array([sides[near : stops[2]].sum(), sides[:near].sum()]), np.ones(len(triangles))
    return flatten(points, triangles, rim[stops].tolist(), size, ones, ones, iterations=25) / size


def lay_out(surface: Surface, mean: np.ndarray, regions: dict[str, np.ndarray]) -> UVLayout:
    half = len(surface.triangles) // 2
    triangles, parts = surface.triangles[:half], surface.parts[:half]
    corners = np.zeros((half, 3, 2))
    for part, box in _BOXES.items():
        chosen = np.where(parts == Part.SOCKETS, Part.SKIN, parts) == part
        ids, points, local = _compact(mean, triangles[chosen])
        if part == Part.SKIN:
            unit = _skin(surface, mean, regions)[ids]
        else:
            unit = _eye(points) if part == Part.EYES else _inner_part(points, local, surface.mirror[ids] == ids)
        low, high = np.reshape(box, (2, 2)) / 256
        corners[chosen] = (low + unit * (high - low))[local]
    corners = np.round(corners * 2**22) / 2**22  # so that 1 - u is exact in float32
    corners = np.r_[corners, corners[:, ::-1] * [-1, 1] + [1, 0]]
    keys, uv_triangles = np.unique(
        np.c_[surface.triangles.ravel(), corners.reshape(-1, 2)], axis=0, return_inverse=True
    )
    uv = keys[:, 1:].astype(np.float32)
    return UVLayout(LAYOUT_ID, surface.triangles.astype(np.int32), uv, uv_triangles.reshape(-1, 3).astype(np.int32))
