"""A small U-Net that decides where the detail of a map comes from, in place of painting it."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, pixel_shuffle

from uvkit.geometry.window import BLACK, SEEN, SIZE, box_blur, high_pass, ramp, to_logs
from uvkit.interfaces import Generator
from uvkit.io.texture_model import SHIPPED_TEXTURE_MODEL, read_texture_model
from uvkit.networks.dcgan import down
from uvkit.networks.pyramid import conv_norm
from uvkit.registry import GENERATORS

_CELL = 8  # texels; anything coarser is light, and anything finer is detail
_TWIN_SAY = 0.1
CONTROLS = 14  # light (3), colour (3), gates (4), and the shading of four texels
_UNTOUCHED = (0.55, 0.8)  # between these visibilities, a texel's own detail goes from a choice to a certainty


def _grown(maps: Tensor, factor: int) -> Tensor:
    return interpolate(maps, scale_factor=factor, mode="bilinear")


def _softened(maps: Tensor) -> Tensor:
    return box_blur(maps, 3)


def _spread(sums: Tensor) -> Tensor:
    """Weighted colours and their weight (B, 4, h, w) as smooth colours everywhere, by pushing and pulling."""
    if sums.shape[2] == 1:
        return sums[:, :3] / (sums[:, 3:] + 1e-4)
    coarse, sums = _grown(_spread(avg_pool2d(sums, 2)), 2), _softened(sums)
    return (sums[:, :3] + 0.02 * coarse) / (sums[:, 3:] + 0.02)


def _block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(*conv_norm(inputs, outputs, 3), nn.ReLU(inplace=True))


@GENERATORS.register_module(name="gated")
class GatedUNet(Generator):
    """A small U-Net that mixes a texel's own detail, its twin's, the mean face's and grain, and corrects the sum.

    It works on the logarithms of colours less the mean face's, so that every skin tone and light is the same problem.
    Texels that were seen well are only relit, smoothly.
    """

    mean: Tensor
    columns, outputs = SIZE, CONTROLS  # of what the U-Net works on

    def __init__(
        self, widths: tuple[int, ...] = (16, 32, 64, 96, 128), texture_model: str | Path = SHIPPED_TEXTURE_MODEL
    ) -> None:
        super().__init__()
        self.register_buffer("mean", read_texture_model(texture_model).mean[None])
        self.stem = down(8, widths[0])
        self.encoder = nn.ModuleList(
            nn.Sequential(down(inputs, outputs), nn.ReLU(inplace=True), _block(outputs, outputs))
            for inputs, outputs in pairwise(widths)
        )
        self.light = nn.Conv2d(6, widths[1], 1)
        self.place = nn.Parameter(torch.zeros(1, widths[1], SIZE // 4, self.columns // 4))
        self.overall = nn.Sequential(
            nn.Conv2d(widths[-1], widths[-1], 1), nn.ReLU(), nn.Conv2d(widths[-1], widths[-1], 1)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decoder = nn.ModuleList(_block(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], self.outputs, 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def u_net(self, seen: Tensor, light: Tensor) -> Tensor:
        """Features at half size, from detail and visibility (B, 8, H, W) and from `light` at an eighth of that."""
        x = self.stem(seen.contiguous(memory_format=torch.channels_last)).relu()
        skips, tone = [x], light.mean((2, 3), keepdim=True)
        for level, layer in enumerate(self.encoder):
            x = layer(x)
            if not level:
                lit = self.light(torch.cat([3 * (light - tone), tone.expand_as(light)], 1))
                x = x + 4 * self.place + _grown(lit, 2)
            skips.append(x)
        x = x + self.overall(x.mean((2, 3), keepdim=True))
        for narrow, layer, skip in reversed(list(zip(self.narrow, self.decoder, skips, strict=False))):
            x = layer(_grown(narrow(x), 2) + skip)
        return x

    def controls(self, seen: Tensor, light: Tensor) -> Tensor:
        """How to mix each block of 2x2 texels (B, `CONTROLS`, 128, 128)."""
        return self.head(self.u_net(torch.cat([seen, seen.flip(3)], 1), light)).float().contiguous()

    def forward(self, partial: Tensor, noise: Tensor) -> Tensor:
        colours, visibility = partial.contiguous().split([3, 1], 1)  # mixing memory layouts is slow
        trust, logs = ramp(visibility, SEEN, 0.25), to_logs(colours) - self.mean
        say = trust * visibility
        sums = avg_pool2d(torch.cat([logs * say, say], 1), _CELL)
        light = _spread(sums + _TWIN_SAY * sums.flip(3))
        smooth = _grown(_softened(_grown(light, 2)), _CELL // 2)
        own = (logs - smooth) * trust
        relight, shift, gates, fine = self.controls(torch.cat([3 * own, visibility], 1), light).split([3, 3, 4, 4], 1)
        mine, twins, usual, grain = (interpolate(gate, scale_factor=2) for gate in gates.split(1, 1))
        mine = (2 * mine + 8 * visibility - 0.5).sigmoid()
        twins = 1.2 * (2 * twins + 1.5).sigmoid() * (1 - mine * trust)
        shading = 0.1 * pixel_shuffle(fine, 2) + 0.05 * (grain + 0.2) * _softened(noise[:, :1])
        shading = shading + usual * high_pass(self.mean.mean(1, keepdim=True))
        filled = smooth + _grown(0.3 * shift, 2) + mine * own + twins * own.flip(3) + shading
        relit = torch.lerp(filled, logs, ramp(visibility, *_UNTOUCHED)) + _grown(
            _softened(avg_pool2d(0.5 * relight, 2)), 4
        )
        return (self.mean + relit).clamp(max=0.2).exp() - BLACK
