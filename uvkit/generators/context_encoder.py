"""The Context Encoder (Pathak et al. 2016) for random masks, with one more stage each way for 256²."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from uvkit.geometry.window import SEEN
from uvkit.interfaces import Generator
from uvkit.networks.dcgan import down, initialise, tower, up
from uvkit.registry import GENERATORS

_WIDTHS = (1, 1, 1, 2, 4, 8)
_HOLE = (117 / 255, 104 / 255, 123 / 255)


class _ChannelWise(nn.Module):
    """Each 4x4 map has a full matrix of its own; a 1x1 convolution then mixes the channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.matrices = nn.Parameter(torch.eye(16) + 0.02 * torch.randn(width, 16, 16))
        self.mix = nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(torch.einsum("bci,cij->bcj", x.flatten(2), self.matrices).unflatten(2, (4, 4)))


@GENERATORS.register_module(name="context_encoder")
class ContextEncoder(Generator):
    """An encoder and a decoder that meet in one vector, or, with `channel_wise`, in the paper's channel-wise layer."""

    def __init__(self, width: int = 64, bottleneck: int = 4000, channel_wise: bool = False) -> None:
        super().__init__()
        widths = [width * factor for factor in _WIDTHS]
        self.layers = tower(3, widths)
        if channel_wise:
            self.layers.append(_ChannelWise(widths[-1]))
        else:
            squeeze, expand = down(widths[-1], bottleneck, True, 1, 0), up(bottleneck, widths[-1], True, 1, 0)
            self.layers.extend([squeeze, nn.LeakyReLU(0.2), expand])
        for inputs, outputs in pairwise(reversed(widths)):
            self.layers.extend([nn.ReLU(), up(inputs, outputs)])
        self.layers.extend([nn.ReLU(), up(width, 3, norm=False)])
        initialise(self)

    def forward(self, partial: Tensor, noise: Tensor) -> Tensor:
        filled = torch.where(partial[:, 3:] > SEEN, partial[:, :3], partial.new_tensor(_HOLE)[:, None, None])
        return (self.layers(2 * filled - 1).tanh() + 1) / 2
