"""The baseline that knows a face by its fitted shape alone."""

from torch import Tensor
from torch.nn.functional import normalize

from uvkit.errors import ConfigError
from uvkit.interfaces import Recogniser
from uvkit.registry import RECOGNISERS
from uvkit.structures import Fit


@RECOGNISERS.register_module(name="shape")
class ShapeRecogniser(Recogniser):
    """The fit's identity coefficients, as the UV-GAN paper compares its 157."""

    def __init__(self) -> None:
        super().__init__(size=8)

    def forward(self, faces: Tensor) -> Tensor:
        raise ConfigError("the shape recogniser reads fits, not pictures, so it cannot be trained or serve in a loss")

    def describe(self, faces: Tensor, fit: Fit) -> Tensor:
        return normalize(fit.identity).expand(len(faces), -1)
