"""A z-buffer in plain torch, which runs on any device with no build step."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from uvkit.interfaces import Renderer
from uvkit.registry import RENDERERS
from uvkit.structures import Fragments

_EDGE_TOLERANCE = 1e-7  # a pixel centre on a shared edge belongs to both triangles, never to neither
_EMPTY = torch.iinfo(torch.int64).max


def drawable(corners: Tensor) -> tuple[Tensor, Tensor]:
    """Whether each triangle (..., 3, 3) has an area and lies before the camera, and twice its signed area."""
    first, second = (corners[..., 1:, :2] - corners[..., :1, :2]).unbind(-2)
    area = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return (area.abs() > 1e-12) & area.isfinite() & (corners[..., 2].amin(-1) > 0), area


def _cover(corners: Tensor, area: Tensor, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For pairs of a triangle (N, 3, 3) and a pixel (N, 2): whether it is inside, its barycentrics and its depth."""
    x, y = (corners[..., :2] - pixels[:, None]).unbind(2)
    weights = (x.roll(-1, 1) * y.roll(1, 1) - y.roll(-1, 1) * x.roll(1, 1)) / area[:, None]
    nearness = weights / corners[..., 2]
    depth = 1 / nearness.sum(1)
    return weights.amin(1) >= -_EDGE_TOLERANCE, (nearness * depth[:, None]).float(), depth.float()


@RENDERERS.register_module(name="torch")
class TorchRenderer(Renderer):
    """A z-buffer in plain torch, for a GPU.

    Every pixel of every triangle's box is tested, `chunk` at a time, and the nearest wins by an atomic minimum.
    """

    def __init__(self, device: str | torch.device = "cpu", chunk: int = 2**20) -> None:
        self.device, self.chunk = torch.device(device), chunk

    @torch.no_grad()
    def rasterise(self, points: Tensor, triangles: np.ndarray, size: Sequence[int]) -> Fragments:
        (height, width), shape, count = size, (len(points), *size), len(triangles)
        corners = points.to(self.device, torch.float64)[:, torch.as_tensor(triangles, device=self.device)].flatten(0, 1)
        valid, area = drawable(corners)
        limit = corners.new_tensor([width, height])
        low = corners[..., :2].amin(1).ceil().clamp(0 * limit, limit)
        sides = (torch.minimum(corners[..., :2].amax(1).floor() + 1, limit) - low).clamp(min=0)
        low, sides = (torch.where(valid[:, None], part, 0).long() for part in (low, sides))
        ends = sides.prod(1).cumsum(0)

        # A positive float orders as its bits do, so one integer holds the depth and, below it, the triangle.
        nearest = torch.full(shape, _EMPTY, device=self.device).flatten()
        for first in range(0, total := int(ends[-1]), self.chunk):
            pairs = torch.arange(first, min(first + self.chunk, total), device=self.device)
            face = torch.searchsorted(ends, pairs, right=True)
            place, across = ends[face] - 1 - pairs, sides[face, 0]
            pixels = low[face] + torch.stack([place % across, place // across], 1)
            inside, _, depth = _cover(corners[face], area[face], pixels)
            keys = torch.where(inside, depth.view(torch.int32).long() << 32 | face, _EMPTY)
            nearest.scatter_reduce_(0, (face // count * height + pixels[:, 1]) * width + pixels[:, 0], keys, "amin")

        drawn = (nearest != _EMPTY).nonzero()[:, 0]
        face, pixels = nearest[drawn] & 0xFFFFFFFF, torch.stack([drawn % width, drawn // width % height], 1)
        fragments = Fragments(
            torch.full(shape, -1, dtype=torch.int32, device=self.device),
            torch.zeros(*shape, 3, device=self.device),
            torch.full(shape, torch.inf, device=self.device),
        )
        _, barycentric, depth = _cover(corners[face], area[face], pixels)
        fragments.face.view(-1)[drawn] = (face % count).int()
        fragments.barycentric.view(-1, 3)[drawn] = barycentric
        fragments.depth.view(-1)[drawn] = depth
        return fragments
