"""The encoder that starts a projection into a face generator."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from uvkit.networks.dcgan import down
from uvkit.networks.stored import StoredNetwork

SIZE = 128


class Encoder(StoredNetwork):
    """Faces (B, 3, H, W) in FFHQ's crop to the normal coordinates (B, `dimension`) of a generator."""

    KIND = "face encoder"

    def __init__(self, dimension: int, widths: tuple[int, ...] = (16, 32, 64, 96, 96)) -> None:
        super().__init__(dimension=dimension, widths=list(widths))
        self.layers = nn.Sequential(
            *(part for pair in pairwise((3, *widths)) for part in (down(*pair), nn.LeakyReLU(0.2)))
        )
        self.head = nn.Linear(widths[-1] * (SIZE >> len(widths)) ** 2, dimension)

    def forward(self, faces: Tensor) -> Tensor:
        return self.head(self.layers(2 * adaptive_avg_pool2d(faces, SIZE) - 1).flatten(1))
