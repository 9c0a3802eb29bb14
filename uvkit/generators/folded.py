"""The gated generator, folded along the middle of the face."""

from pathlib import Path

import torch
from torch import Tensor, nn

from uvkit.generators.gated import CONTROLS, GatedUNet
from uvkit.geometry.window import SIZE, ramp
from uvkit.io.texture_model import SHIPPED_TEXTURE_MODEL
from uvkit.registry import GENERATORS

_TURNED = 0.05  # the difference in mean visibility from which one side is wholly the near one
_HINGE = 5  # blocks from the middle, over which the two sides' controls part
_MIRRORED = [*range(CONTROLS - 4), *(CONTROLS - 4 + corner for corner in (1, 0, 3, 2))]


def _fold(maps: Tensor, right_is_near: Tensor) -> tuple[Tensor, Tensor]:
    """The near half and the far half, each from the middle outwards."""
    left, right = maps.chunk(2, 3)
    left = left.flip(3)
    return left + right_is_near * (right - left), right + right_is_near * (left - right)


@GENERATORS.register_module(name="folded")
class FoldedUNet(GatedUNet):
    """A map and its mirror image hold everything twice, so this U-Net reads one half of both, the near side first.

    That halves its work. It also learns left and right profiles as one case, and gives both sides one face.
    """

    columns, outputs = SIZE // 2, 2 * CONTROLS
    hinge: Tensor

    def __init__(
        self, widths: tuple[int, ...] = (24, 40, 64, 96, 128), texture_model: str | Path = SHIPPED_TEXTURE_MODEL
    ) -> None:
        super().__init__(widths, texture_model)
        # Lids, nostrils and lips have edges that are finer than the U-Net knows its place.
        self.fine_place = nn.Parameter(torch.zeros(1, widths[0], SIZE // 2, SIZE // 4))
        self.mix = nn.Conv2d(widths[0], widths[0], 1)
        self.register_buffer("hinge", ramp(torch.arange(SIZE // 4) + 0.5, 0, _HINGE), persistent=False)

    def controls(self, seen: Tensor, light: Tensor) -> Tensor:
        left, right = (half.mean((1, 2, 3), keepdim=True) for half in seen[:, 3:].chunk(2, 3))
        right_is_near = ramp(right - left, -_TURNED, _TURNED)
        x = self.u_net(torch.cat(_fold(seen, right_is_near), 1), _fold(light, right_is_near)[0])
        both, apart = self.head(self.mix(x).add_(self.fine_place, alpha=4).relu_()).float().contiguous().chunk(2, 1)
        apart = apart * (self.hinge * (2 * right_is_near - 1))
        return torch.cat([(both - apart)[:, _MIRRORED].flip(3), both + apart], 3)
