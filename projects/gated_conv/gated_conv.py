"""Completion by gated convolutions (Yu et al. 2019), as a plugin: a generator, and a completer that runs it."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from uvkit.completers import GeneratorCompleter
from uvkit.interfaces import Generator, HeadModel, Renderer
from uvkit.registry import COMPLETERS, GENERATORS


class GatedConv(nn.Conv2d):
    """Half of the channels say how far to trust the other half, so the network learns where the holes still are."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__(inputs, 2 * outputs, 3, stride, dilation, dilation)

    def forward(self, input: Tensor) -> Tensor:
        features, gates = super().forward(input).chunk(2, 1)
        return 2 * nn.functional.elu(features) * gates.sigmoid()


@GENERATORS.register_module(name="gated_conv")
class GatedConvGenerator(Generator):
    """Gated convolutions down, dilated ones across the holes, and back up. It corrects the map's mirror image."""

    def __init__(self, width: int = 12) -> None:
        super().__init__()
        widths = [width, 2 * width, 3 * width, 4 * width]
        self.down = nn.ModuleList(GatedConv(*pair, stride=2) for pair in pairwise([7, *widths]))
        self.across = nn.ModuleList(GatedConv(widths[-1], widths[-1], dilation=step) for step in (1, 2, 4))
        self.up = nn.ModuleList(GatedConv(*pair) for pair in pairwise(widths[::-1]))
        self.out = nn.Sequential(nn.Conv2d(width, 12, 1), nn.PixelShuffle(2))

    def forward(self, partial: Tensor, noise: Tensor) -> Tensor:
        colours, seen = partial[:, :3], partial[:, 3:].square()
        mean = (colours * seen).mean((2, 3), keepdim=True) / (seen.mean((2, 3), keepdim=True) + 1e-6)
        twin = (colours * seen).flip(3)
        guess = (8 * colours * seen + twin + 0.01 * mean) / (8 * seen + seen.flip(3) + 0.01)
        x, skips = torch.cat([4 * (guess - mean), seen, seen.flip(3), guess[:, 1:2], 0.1 * noise[:, :1]], 1), []
        for layer in self.down:
            skips.append(x := layer(x))
        for layer in self.across:
            x = x + layer(x)
        for layer, skip in zip(self.up, skips[-2::-1], strict=True):
            x = nn.functional.interpolate(layer(x), scale_factor=2, mode="bilinear") + skip
        return guess * (1 + 0.3 * self.out(x))


@COMPLETERS.register_module(name="gated_conv")
class GatedConvCompleter(GeneratorCompleter):
    """The gated-convolution generator in UV-GAN's frame, with the weights that its config trains."""

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        weights: str | Path = "work_dirs/gated_conv/weights.safetensors",
    ) -> None:
        super().__init__(head_model, renderer, weights)
