"""Colours for the parts that a photo seldom shows: eyeballs, teeth, tongue, the mouth, and the shade in the ears."""

import numpy as np
import torch

from uvkit.baking.makehuman import Part
from uvkit.baking.surface import Surface
from uvkit.geometry.atlas import Atlas, nearest_true
from uvkit.geometry.camera import orbit_camera
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.regions import IRIS_M, from_iris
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


def _eye(offset_mm: np.ndarray) -> np.ndarray:
    (outwards, up), radius, edge = offset_mm.T, np.linalg.norm(offset_mm, axis=1), 1000 * IRIS_M
    angle, rng = np.arctan2(up, outwards), np.random.default_rng(0)
    fibres = sum(np.cos(count * angle + rng.uniform(0, 7) + radius * rng.normal(0, 0.3)) for count in range(9, 30, 3))
    # The cornea gathers light from above onto the iris's lower half.
    iris = _mix((0.3, 0.19, 0.11), (0.33, 0.24, 0.16), smoothstep(radius, 2.4, 3.6))
    iris *= ((1 + 0.025 * fibres) * (1.15 - 0.3 * smoothstep(up, -3, 2)))[:, None]
    iris = _mix(iris, (0.2, 0.16, 0.145), smoothstep(radius, edge - 1.5, edge - 0.2))
    white = _mix((0.84, 0.81, 0.79), (0.8, 0.62, 0.57), smoothstep(radius - 0.1 * outwards, 8, 15))
    eye = _mix(
        _mix((0.04, 0.035, 0.035), iris, smoothstep(radius, 1.4, 2.3)),
        white,
        smoothstep(radius, edge - 0.5, edge + 1.3),
    )
    # The material is unlit, so the shade of the corners and of the lids, which curve towards them, is painted on.
    arch = 0.018 * outwards**2
    lids = (1 - 0.45 * smoothstep(up + arch, -0.3, 3.4)) * (1 - 0.25 * smoothstep(up - 0.6 * arch, -3, -6))
    return eye * (lids * (1 - 0.42 * smoothstep(radius + 0.15 * outwards, 8, 16)))[:, None]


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
    # Each tooth is rounded: it darkens to its sides, and its corners leave notches along the bite.
    enamel = _mix((0.8, 0.79, 0.76), (0.9, 0.86, 0.79), smoothstep(rise, 0, 2.5))
    enamel = _mix(enamel, (0.8, 0.69, 0.56), smoothstep(rise, 4, 10))
    enamel = _mix(
        enamel * (0.74, 0.69, 0.63), enamel, 0.55 * smoothstep(from_gap, 0, 0.5) + 0.45 * smoothstep(from_gap, 0, 2.6)
    )
    enamel *= 1 + 0.07 * (smoothstep(from_gap, 1.5, 3.5) * smoothstep(np.abs(rise - 3.5), 2.2, 0))[:, None]
    corner = np.hypot((1.6 - from_gap).clip(0), (1.6 - rise).clip(0))
    enamel = _mix(enamel, (0.2, 0.11, 0.1), smoothstep(corner, 1.4, 2.1))
    colour = _mix(enamel, (0.68, 0.37, 0.37), smoothstep(rise - 6 - 3 * np.sqrt(from_gap / 4), -0.5, 0.5))
    shade = _mix((1, 1, 1), (0.3, 0.25, 0.23), smoothstep(depth, 1, 26))
    return colour * shade * (1 if part == Part.UPPER_TEETH else 0.82)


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
    eyeballs = mean[layout.triangles[surface.parts == Part.EYES]].reshape(-1, 3)
    colours[parts == Part.EYES] = _eye(1000 * from_iris(points[parts == Part.EYES], eyeballs))
    for part in _TOOTH_WIDTHS_MM:
        colours[parts == part] = _teeth(points[parts == part], part)
    for part, front in ((Part.TONGUE, (0.62, 0.3, 0.31)), (Part.MOUTH, (0.45, 0.2, 0.2))):
        z = points[parts == part, 2]
        colours[parts == part] = _mix(front, (0.12, 0.04, 0.05), smoothstep(z.max() - z, 0, 0.04))
    first = np.flatnonzero((parts > Part.SOCKETS).any(1))[0]
    return to_uint8(colours[first:].reshape(-1, 3)[nearest_true(parts[first:] > Part.SOCKETS)])
