"""Targets for a fit from the outline that a picture's masks show."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from uvkit.fitters.gauss_newton import Targets
from uvkit.geometry import maps
from uvkit.geometry.camera import project
from uvkit.geometry.device import resident
from uvkit.geometry.view import Views
from uvkit.interfaces import HeadModel

COUNT, _CANDIDATES = 160, 4096
_EDGE_ON = 0.25  # the greatest cosine between a normal on the outline and the way to the camera
_CELL_M, _CELLS = 0.004, 128  # a grid that is wider than any head
_MARGIN_M = 0.002
_STEPS = 41
_LOWEST_Y = -0.115  # below this the neck meets collars and shoulders


class Outliner:
    """Finds where a picture has the outline of a mesh."""

    def __init__(self, head: HeadModel) -> None:
        self.excluded = torch.from_numpy((head.regions["skin"] <= 0.5) | (head.mean[:, 1].numpy() <= _LOWEST_Y)).float()
        self.scalp = torch.from_numpy(head.regions["scalp"] > 0.5)

    def _on_outline(self, views: Views) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`COUNT` vertices: their ids, pixels and outward directions, and whether each really is on the outline."""
        slant = views.facing.abs() + resident(self.excluded, views.device)
        slant, ids = slant.topk(_CANDIDATES, largest=False, sorted=False)
        vertices, normals = (_rows(part, ids) for part in (views.vertices, views.normals.mT))
        points, tips = (project(part, views.camera)[..., :2] for part in (vertices, vertices + 0.001 * normals))
        outward, pixels_per_metre = normalize(tips - points, dim=2), views.pixels_per_metre[:, None, None]
        beyond = points + (0.0005 * pixels_per_metre).clamp(min=1) * outward
        clear = _at(1 - views.covered, beyond, "nearest")
        slant = torch.where((slant < _EDGE_ON) & (clear > 0), slant, 1)
        # One vertex a cell, the most nearly edge-on: the mesh is far denser at the lips than elsewhere.
        x, y = ((points / (_CELL_M * pixels_per_metre)).floor().long() % _CELLS).unbind(2)
        cells = y * _CELLS + x
        least = slant.new_ones(len(slant), _CELLS**2).scatter_reduce_(1, cells, slant, "amin").gather(1, cells)
        slant, chosen = torch.where(slant == least, slant, 1).topk(COUNT, largest=False)
        return ids.gather(1, chosen), _rows(points, chosen), _rows(outward, chosen), slant < 1

    def __call__(self, views: Views, skin: Tensor, background: Tensor, reach_m: float, sigma_m: float) -> Targets:
        """`COUNT` targets for each view, binding only across the outline; those not found weigh nothing.

        From each vertex on the outline, the masks (B, 1, H, W) are searched within `reach_m` for a place where skin
        meets background. Hair may be of any thickness, so there the scalp is only kept from sticking out.
        """
        ids, points, outward, found = self._on_outline(views)
        metre = outward * views.pixels_per_metre[:, None, None]
        offsets_m = torch.linspace(-reach_m, reach_m, _STEPS, device=views.device)
        empty = maps.sample(background, points[:, :, None] + offsets_m[:, None] * metre[:, :, None])[:, 0] - 0.5
        crossing = (empty[..., :-1] < 0) & (empty[..., 1:] >= 0)
        step = torch.where(crossing, offsets_m[:-1].abs(), torch.inf).argmin(2, True)
        inner, outer = empty.gather(2, step), empty.gather(2, step + 1)
        offset_m = offsets_m[step] + (-inner / (outer - inner).clamp(min=1e-6)).clamp(0, 1) * 2 * reach_m / (_STEPS - 1)
        edge, margin = points + offset_m * metre, _MARGIN_M * metre
        bare, clear = _at(skin, edge - margin) > 0.6, _at(background, edge + margin) > 0.6
        under_hair = ~bare & resident(self.scalp, views.device)[ids] & (offset_m[..., 0] < 2 * _MARGIN_M)
        found &= crossing.any(2) & (bare | under_hair) & clear
        across = torch.where(found[..., None], outward / (sigma_m * views.pixels_per_metre[:, None, None]), 0).double()
        edge = torch.where(found[..., None], edge - margin * under_hair[..., None], 0)
        return Targets(ids, edge.double(), torch.stack([across, torch.zeros_like(across)], 2))


def _at(masks: Tensor, points: Tensor, mode: str = "bilinear") -> Tensor:
    return maps.sample(masks, points[:, None], mode)[:, 0, 0]


def _rows(values: Tensor, ids: Tensor) -> Tensor:
    return values.gather(1, ids[..., None].expand(-1, -1, values.shape[2]))
