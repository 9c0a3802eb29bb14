"""The PatchGAN of pix2pix, which UV-GAN uses twice: on the whole map, and on the middle of the face."""

import torch
from torch import Tensor, nn

from uvkit.geometry.window import FACE_CENTRE, SEEN
from uvkit.interfaces import Discriminator
from uvkit.networks.dcgan import down, initialise, tower
from uvkit.registry import DISCRIMINATORS


@DISCRIMINATORS.register_module(name="patch")
class PatchDiscriminator(Discriminator):
    """Scores each patch of a map, given the partial one. `local` looks only at the 128² round the nose.

    Otherwise `shrink` averages the maps down first.
    """

    def __init__(self, width: int = 64, local: bool = False, shrink: int = 1) -> None:
        super().__init__()
        self.local, self.shrink = local, shrink
        self.layers = tower(6, [width, 2 * width, 4 * width, 8 * width], [2, 2, 2, 1])
        self.layers.append(down(8 * width, 1, norm=False, stride=1))
        initialise(self)

    def forward(self, texture: Tensor, partial: Tensor) -> Tensor:
        if self.local:
            texture, partial = texture[FACE_CENTRE], partial[FACE_CENTRE]
        elif self.shrink > 1:
            texture, partial = (nn.functional.avg_pool2d(maps, self.shrink) for maps in (texture, partial))
        pair = torch.cat([2 * texture - 1, (2 * partial[:, :3] - 1) * (partial[:, 3:] > SEEN)], 1)
        return self.layers(pair.contiguous(memory_format=torch.channels_last))
