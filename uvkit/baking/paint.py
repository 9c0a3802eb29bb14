"""Colours for the parts that a photo seldom shows: eyeballs, teeth, tongue, the mouth, and the shade in the ears."""

import numpy as np
import torch

from uvkit.baking.makehuman import Part
from uvkit.baking.surface import Surface
from uvkit.geometry.atlas import Atlas, nearest_true
from uvkit.geometry.camera import orbit_camera
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.view import view_of
from uvkit.io.images import to_uint8
from uvkit.renderers import CPURenderer
from uvkit.structures import UVLayout

_SIZE = 1024
_TOOTH_WIDTHS_MM = {
    Part.UPPER_TEETH: (8.5, 6.5, 7.5, 7, 7, 10, 10, 10),
    Part.LOWER_TEETH: (5.5, 6, 7, 7, 7, 11, 10, 10),
}


def _mix(first: np.ndarray | tuple, second: np.ndarray | tuple, share: np.ndarray) -> np.ndarray:
    return np.asarray(first) + (np.asarray(second) - first) * share[:, None]


def _eye(points: np.ndarray) -> np.ndarray:
    points = np.c_[np.abs(points[:, 0]), points[:, 1:]] * 1000
    offset = points - [*(points.min(0) + points.max(0))[:2] / 2, points[:, 2].max()]
    radius = np.linalg.norm(offset, axis=1)
    iris = _mix((0.33, 0.23, 0.15), (0.16, 0.12, 0.1), smoothstep(radius, 4.6, 6.6))
    white = _mix((0.86, 0.83, 0.8), (0.78, 0.62, 0.58), smoothstep(radius, 10, 20))
    eye = _mix(_mix((0.03, 0.03, 0.03), iris, smoothstep(radius, 1.6, 2.4)), white, smoothstep(radius, 6, 7.2))
    # The material is unlit, so the shade of the corners and of the upper lid is painted on.
    shade = (1 - 0.5 * smoothstep(radius, 8, 15)) * (1 - 0.5 * smoothstep(offset[:, 1], 0.5, 5))
    return eye * shade[:, None]


def _teeth(points: np.ndarray, part: Part) -> np.ndarray:
    x, y, z = points.T * 1000
    depth = z.max() - z
    along = 26 * np.arctan2(np.abs(x), 26 - depth)
    edges = np.cumsum([0, *_TOOTH_WIDTHS_MM[part]])
    from_gap = np.abs(along[:, None] - edges).min(1)
    rise = y if part == Part.UPPER_TEETH else -y
    rise = rise - np.interp(
        depth, *np.transpose([(d + 2, rise[np.abs(depth - d - 2) < 4].min()) for d in range(0, 40, 4)])
    )
    enamel = _mix((0.6, 0.52, 0.44), (0.88, 0.84, 0.76), smoothstep(from_gap, 0, 0.7))
    colour = _mix(enamel, (0.7, 0.38, 0.38), smoothstep(rise - 6 - 3 * np.sqrt(from_gap / 4), -0.4, 0.4))
    return colour * (1 - 0.65 * smoothstep(depth, 4, 32))[:, None]


def openness(vertices: np.ndarray, triangles: np.ndarray, lamps: int = 200) -> np.ndarray:
    """Ambient occlusion: the share of an even sky's light that reaches each vertex."""
    steps = np.arange(lamps)
    poses = np.c_[steps * 137.508, np.degrees(np.arcsin((2 * steps + 1) / lamps - 1)), 0 * steps]
    views = (
        view_of(CPURenderer(), vertices, triangles, c, (512, 512))
        for c in orbit_camera(torch.from_numpy(poses), 512, 0.4, 10)
    )
    light, reached = np.array([(view.facing.clip(0), view.unhidden) for view in views]).transpose(1, 0, 2)
    return (light * reached).sum(0) / light.sum(0)


def paint_interior(surface: Surface, layout: UVLayout, mean: np.ndarray) -> np.ndarray:
    """The bottom rows of an 8-bit atlas, from the first that shows one of these parts."""
    atlas = Atlas(CPURenderer(), layout, _SIZE)
    points, parts = atlas.spread(mean), surface.parts[atlas.face]
    colours = np.zeros((_SIZE, _SIZE, 3))
    colours[parts == Part.EYES] = _eye(points[parts == Part.EYES])
    for part in _TOOTH_WIDTHS_MM:
        colours[parts == part] = _teeth(points[parts == part], part)
    for part, front in ((Part.TONGUE, (0.62, 0.3, 0.31)), (Part.MOUTH, (0.45, 0.2, 0.2))):
        z = points[parts == part, 2]
        colours[parts == part] = _mix(front, (0.12, 0.04, 0.05), smoothstep(z.max() - z, 0, 0.04))
    first = np.flatnonzero((parts > Part.SOCKETS).any(1))[0]
    return to_uint8(colours[first:].reshape(-1, 3)[nearest_true(parts[first:] > Part.SOCKETS)])
