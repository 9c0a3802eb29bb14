"""The Context Encoder's discriminator."""

from torch import Tensor

from uvkit.interfaces import Discriminator
from uvkit.networks.dcgan import down, initialise, tower
from uvkit.registry import DISCRIMINATORS


@DISCRIMINATORS.register_module(name="whole")
class WholeDiscriminator(Discriminator):
    """One score for the whole map, without seeing the partial one, as in the Context Encoder."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.layers = tower(3, [width, width, width, 2 * width, 4 * width, 8 * width])
        self.layers.append(down(8 * width, 1, norm=False, stride=1, padding=0))
        initialise(self)

    def forward(self, texture: Tensor, partial: Tensor) -> Tensor:
        return self.layers(2 * texture - 1)
