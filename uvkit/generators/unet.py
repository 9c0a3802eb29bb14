"""The UV-GAN paper's generator (Deng et al. 2018), with the layers of pix2pix."""

import torch
from torch import Tensor, nn

from uvkit.geometry.window import SEEN
from uvkit.interfaces import Generator
from uvkit.networks.dcgan import down, initialise, up
from uvkit.registry import GENERATORS

_WIDTHS = (1, 2, 4, 8, 8, 8, 8, 8)
_DROPOUT_LAYERS = 3


@GENERATORS.register_module(name="unet")
class UNet(Generator):
    """The UV-GAN paper's U-Net. It reads the noise-filled map and, with `mirror`, its mirror image."""

    def __init__(self, width: int = 64, mirror: bool = True, dropout: float = 0.5) -> None:
        super().__init__()
        self.mirror, widths, last = mirror, [width * factor for factor in _WIDTHS], len(_WIDTHS) - 1
        inputs = [6 if mirror else 3, *widths]
        self.encoder = nn.ModuleList(down(inputs[i], widths[i], norm=0 < i < last) for i in range(last + 1))
        self.decoder = nn.ModuleList(
            nn.Sequential(
                up(widths[i] * (1 if i == last else 2), widths[i - 1]),
                nn.Dropout(dropout if i > last - _DROPOUT_LAYERS else 0),
            )
            for i in range(last, 0, -1)
        )
        self.output = up(2 * width, 3, norm=False)
        initialise(self)

    def forward(self, partial: Tensor, noise: Tensor) -> Tensor:
        x = torch.where(partial[:, 3:] > SEEN, 2 * partial[:, :3] - 1, noise.clamp(-1, 1))
        x, skips = torch.cat([x, x.flip(3)], 1) if self.mirror else x, list[Tensor]()
        for layer in self.encoder:
            skips.append(x := layer(nn.functional.leaky_relu(x, 0.2) if skips else x))
        for layer, skip in zip(self.decoder, skips[-2::-1], strict=True):
            x = torch.cat([layer(x.relu()), skip], 1)
        return (self.output(x.relu()).tanh() + 1) / 2
