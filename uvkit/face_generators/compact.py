"""The face generator that ships."""

from itertools import pairwise
from pathlib import Path

from torch import Tensor, nn

from uvkit.interfaces import FaceGenerator
from uvkit.io.weights import SHIPPED
from uvkit.networks.encoder import SIZE, Encoder
from uvkit.networks.pyramid import conv_norm
from uvkit.networks.stored import StoredNetwork
from uvkit.registry import FACE_GENERATORS


class Autoencoder(StoredNetwork):
    """A decoder from standard normal coordinates (B, `dimension`) to faces of 128², with its `encoder`."""

    KIND = "compact face generator"

    def __init__(self, dimension: int = 160, widths: tuple[int, ...] = (64, 96, 64, 40, 24)) -> None:
        super().__init__(dimension=dimension, widths=list(widths))
        self.encoder, self.start = Encoder(dimension), nn.Linear(dimension, widths[0] * 8 * 8)
        self.layers = nn.Sequential()
        for i, pair in enumerate(pairwise(widths)):
            self.layers.extend([nn.Upsample(scale_factor=2)] * (i > 0) + [*conv_norm(*pair, 3), nn.LeakyReLU(0.2)])
        self.layers.extend([nn.Conv2d(widths[-1], 12, 3, padding=1), nn.PixelShuffle(2)])

    def forward(self, normal: Tensor) -> Tensor:
        return 0.5 + 0.25 * self.layers(self.start(normal).view(len(normal), 8, 8, -1).permute(0, 3, 1, 2))


@FACE_GENERATORS.register_module(name="compact")
class CompactGenerator(FaceGenerator):
    """uvkit's own: heads of 128² on grey, from a variational autoencoder. It draws no fine detail."""

    def __init__(self, weights: str | Path = SHIPPED / "face_generator.safetensors") -> None:
        network = Autoencoder.load(Path(weights))
        super().__init__(SIZE, (1, network.arguments["dimension"]), blur_px=1.5)
        self.network, self.encoder = network, network.encoder

    def forward(self, latents: Tensor) -> Tensor:
        return self.network(latents[:, 0])
