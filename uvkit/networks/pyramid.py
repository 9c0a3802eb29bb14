"""The top-down half of a feature pyramid."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def cell_centres(shape: Sequence[int], stride: int) -> Tensor:
    """The pixel x and y (h, w, 2) of each cell of a feature map."""
    return (
        torch.stack(torch.meshgrid(torch.arange(shape[1]), torch.arange(shape[0]), indexing="xy"), -1) + 0.5
    ) * stride - 0.5


def conv_norm(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False), nn.BatchNorm2d(outputs)]


def separable(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(*conv_norm(inputs, inputs, kernel, inputs), *conv_norm(inputs, outputs), nn.ReLU(inplace=True))


class Merge(nn.Module):
    """Add coarse features, doubled in size, to fine ones, and mix them."""

    def __init__(self, coarse: int, fine: int, width: int, kernel: int = 3) -> None:
        super().__init__()
        self.coarse = nn.Sequential(*conv_norm(coarse, width))
        self.fine = nn.Sequential(*conv_norm(fine, width))
        self.mix = separable(width, width, kernel)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        doubled = nn.functional.interpolate(self.coarse(coarse), scale_factor=2, mode="bilinear")
        return self.mix((doubled + self.fine(fine)).relu_())
