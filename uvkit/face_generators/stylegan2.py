"""StyleGAN2's synthesis network (Karras et al. 2020), frozen, in plain torch."""

import re
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, conv_transpose2d, leaky_relu, linear

from uvkit.errors import WeightsError
from uvkit.face_generators.styles import GAIN, SLOPE, Frozen, StyleGenerator, mapping_layers
from uvkit.io.state_dicts import read_state_dict
from uvkit.registry import FACE_GENERATORS

_NEEDED = (
    "stylegan2 needs weights= to name a state dict of the generator, rosinality's or NVIDIA's. NVIDIA's .pkl files run "
    "code when they are read, so first save `G_ema.state_dict()` with torch.save"
)
_PARTS = {
    "conv.modulation.": "affine.",
    "conv.weight": "weight",
    "activate.bias": "bias",
    "noise.weight": "noise_strength",
}


def _nvidia_names(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """rosinality's state dict under the names of NVIDIA's."""

    def layer(index: int) -> str:
        return f"synthesis.b{8 << index // 2}.conv{index % 2}" if index >= 0 else "synthesis.b4.conv1"

    rules: dict[str, Callable[[re.Match[str]], str]] = {
        r"^style\.(\d+)": lambda match: f"mapping.fc{int(match[1]) - 1}",
        r"^input\.input": lambda _: "synthesis.b4.const",
        r"^conv1": lambda _: layer(-1),
        r"^to_rgb1": lambda _: "synthesis.b4.torgb",
        r"^convs\.(\d+)": lambda match: layer(int(match[1])),
        r"^to_rgbs\.(\d+)": lambda match: f"synthesis.b{8 << int(match[1])}.torgb",
        r"^noises\.noise_(\d+)": lambda match: f"{layer(int(match[1]) - 1)}.noise_const",
    }
    renamed = {}
    for name, value in tensors.items():
        for pattern, rule in rules.items():
            name = re.sub(pattern, rule, name)
        for theirs, ours in _PARTS.items():
            name = name.replace(theirs, ours)
        renamed[name] = value
    return renamed


def _blur_kernel(x: Tensor) -> Tensor:
    taps = x.new_tensor([0.25, 0.75, 0.75, 0.25])
    return torch.outer(taps, taps).expand(x.shape[1], 1, 4, 4)


class _Modulated(Frozen):
    """A convolution that a style scales. One with noise is demodulated and activated; one without gives colours."""

    def __init__(self, tensors: dict[str, Tensor], name: str) -> None:
        weight, affine = tensors[f"{name}.weight"], tensors[f"{name}.affine.weight"]
        weight = weight.reshape(weight.shape[-4:])
        super().__init__(
            weight=weight / weight[0].numel() ** 0.5,
            bias=tensors[f"{name}.bias"].view(-1, 1, 1),
            affine=affine / affine.shape[1] ** 0.5,
            affine_bias=tensors[f"{name}.affine.bias"],
            noise=None if "torgb" in name else tensors[f"{name}.noise_const"] * tensors[f"{name}.noise_strength"],
        )

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        scales = linear(style, self.affine, self.affine_bias)
        x = x * scales[..., None, None]
        if self.noise is None:
            return conv2d(x, self.weight) + self.bias
        if self.noise.shape[-1] > x.shape[-1]:
            x = conv_transpose2d(x, self.weight.transpose(0, 1), stride=2)
            x = conv2d(x, _blur_kernel(x), padding=1, groups=x.shape[1])
        else:
            x = conv2d(x, self.weight, padding=1)
        unit = (linear(scales.square(), self.weight.square().sum((2, 3))) + 1e-8).rsqrt()
        return GAIN * leaky_relu(x * unit[..., None, None] + self.noise + self.bias, SLOPE)


@FACE_GENERATORS.register_module(name="stylegan2")
class StyleGAN2(StyleGenerator):
    """StyleGAN2 from your own file: rosinality's state dict or NVIDIA's, with its stored noise."""

    def __init__(self, weights: str | Path = "models/stylegan2.pt") -> None:
        tensors = read_state_dict(Path(weights), _NEEDED)
        tensors = {k[6:]: v for k, v in tensors.items() if k[:6].lower() == "g_ema."} or tensors
        tensors = _nvidia_names(tensors) if "input.input" in tensors else tensors
        try:
            sides = [side for power in range(2, 13) if f"synthesis.b{(side := 2**power)}.conv1.weight" in tensors]
            super().__init__(sides[-1], 2 * len(sides), mapping_layers(tensors, "mapping.fc{}", 0))
            self.start = Frozen(maps=tensors["synthesis.b4.const"].view(1, -1, 4, 4))
            self.blocks = nn.ModuleList(
                nn.ModuleList(
                    _Modulated(tensors, f"synthesis.b{side}.{part}")
                    for part in ("conv0", "conv1", "torgb")[side == 4 :]
                )
                for side in sides
            )
        except (LookupError, RuntimeError) as error:
            raise WeightsError(f"{weights}: holds no StyleGAN2 generator; {_NEEDED}") from error

    def forward(self, latents: Tensor) -> Tensor:
        x, image, styles = self.start.maps, latents.new_zeros(1, 3, 2, 2), list(latents.unbind(1))
        for block in self.blocks:
            *convs, colours = block.children()
            for conv in convs:
                x = conv(x, styles.pop(0))
            # A block's colours share their style with the next block's first layer.
            grown = conv_transpose2d(image, _blur_kernel(image), stride=2, padding=1, groups=3)
            image = colours(x, styles[0]) + grown
        return (image + 1) / 2
