"""The small recogniser: a MobileNet (Howard et al. 2017)."""

from collections.abc import Sequence

from torch import Tensor, nn

from uvkit.recognisers.trained import TrainableRecogniser
from uvkit.registry import RECOGNISERS

_STRIDES = (1, 2, 1, 2, 1, 2, 1, 1, 1, 1, 1, 2, 1)


def _layer(inputs: int, outputs: int, kernel: int, stride: int, groups: int, norm: bool) -> nn.Sequential:
    # A layer that halves the picture pads only below and to the right, as TensorFlow's MobileNets do.
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 * (stride == 1), groups=groups, bias=not norm)
    pad = [nn.ZeroPad2d((0, 1, 0, 1))] * (stride > 1)
    return nn.Sequential(*pad, conv, *[nn.BatchNorm2d(outputs)] * norm, nn.ReLU6(inplace=True))


@RECOGNISERS.register_module(name="mobile")
class MobileRecogniser(TrainableRecogniser):
    """A MobileNet, to be trained. It needs `norm` to learn from nothing, and none to start from a teacher."""

    def __init__(
        self,
        widths: Sequence[int] = (24, 48, 96, 96, 192, 192, 384, 384, 384, 384, 384, 384, 768, 768),
        dimension: int = 512,
        size: int = 112,
        box: dict[str, float] | None = None,
        norm: bool = True,
    ) -> None:
        super().__init__(size, dimension, box)
        self.layers = nn.Sequential(_layer(3, widths[0], 3, 2, 1, norm))
        for inputs, outputs, stride in zip(widths[:-1], widths[1:], _STRIDES, strict=True):
            self.layers.extend(
                [_layer(inputs, inputs, 3, stride, inputs, norm), _layer(inputs, outputs, 1, 1, 1, norm)]
            )
        self.head = nn.Linear(widths[-1], dimension)

    def pooled(self, faces: Tensor) -> Tensor:
        """The last layer's means, scaled to a mean square of 1."""
        means = self.layers(2 * faces - 1).mean((2, 3)).float()
        return nn.functional.normalize(means) * means.shape[1] ** 0.5

    def features(self, faces: Tensor) -> Tensor:
        return self.head(self.pooled(faces))
