"""The UV-GAN paper's recogniser: the 27 convolutions of Wen et al. 2016."""

from torch import Tensor, nn

from uvkit.recognisers.trained import TrainableRecogniser
from uvkit.registry import RECOGNISERS

_BLOCKS = (1, 2, 5, 3)


def _conv(inputs: int, outputs: int, padding: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, padding=padding)
    nn.init.normal_(conv.weight, std=0.01) if padding else nn.init.xavier_uniform_(conv.weight)
    return nn.Sequential(conv, nn.PReLU(outputs))


class _Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


@RECOGNISERS.register_module(name="resnet27")
class ResNet27(TrainableRecogniser):
    """The UV-GAN paper's ResNet-27, to be trained: PReLU, no batch norm, and faces of 112²."""

    def __init__(self, width: int = 32, dimension: int = 512) -> None:
        super().__init__(112, dimension)
        self.layers, side = _conv(3, width, 0), self.size - 2
        for blocks in _BLOCKS:
            self.layers.extend([_conv(width, 2 * width, 0), nn.MaxPool2d(2, ceil_mode=True)])
            width, side = 2 * width, (side - 1) // 2
            self.layers.extend(_Residual(_conv(width, width, 1), _conv(width, width, 1)) for _ in range(blocks))
        self.layers.extend([nn.Flatten(), nn.Linear(width * side**2, dimension)])

    def features(self, faces: Tensor) -> Tensor:
        return self.layers((255 * faces - 127.5) / 128)
