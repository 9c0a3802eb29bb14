"""The face generator that ships."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from uvkit.face_generators.styles import Frozen, symmetric_root
from uvkit.interfaces import FaceGenerator
from uvkit.io.weights import SHIPPED
from uvkit.networks.encoder import SIZE, Encoder
from uvkit.networks.pyramid import conv_norm
from uvkit.networks.stored import StoredNetwork
from uvkit.registry import FACE_GENERATORS

_MOMENTUM = 0.005


class Autoencoder(StoredNetwork):
    """A decoder from codes (B, `dimension`) to faces of 128², with its `encoder` and the spread of the codes."""

    KIND = "compact face generator"
    mean: Tensor
    covariance: Tensor

    def __init__(self, dimension: int = 160, widths: tuple[int, ...] = (64, 96, 64, 40, 24)) -> None:
        super().__init__(dimension=dimension, widths=list(widths))
        self.encoder, self.start = Encoder(dimension), nn.Linear(dimension, widths[0] * 8 * 8)
        self.register_buffer("mean", torch.zeros(dimension))
        self.register_buffer("covariance", torch.eye(dimension))
        self.layers = nn.Sequential()
        for i, pair in enumerate(pairwise(widths)):
            self.layers.extend([nn.Upsample(scale_factor=2)] * (i > 0) + [*conv_norm(*pair, 3), nn.LeakyReLU(0.2)])
        self.layers.extend([nn.Conv2d(widths[-1], 12, 3, padding=1), nn.PixelShuffle(2)])

    @torch.no_grad()
    def track(self, codes: Tensor) -> None:
        self.mean.lerp_(codes.float().mean(0), _MOMENTUM)
        offsets = codes.float() - self.mean
        self.covariance.lerp_((offsets.T @ offsets).float() / len(codes), _MOMENTUM)

    def forward(self, codes: Tensor) -> Tensor:
        return 0.5 + 0.25 * self.layers(self.start(codes).view(len(codes), 8, 8, -1).permute(0, 3, 1, 2))


@FACE_GENERATORS.register_module(name="compact")
class CompactGenerator(FaceGenerator):
    """uvkit's own: heads of 128² on grey, from an autoencoder. It draws no fine detail."""

    def __init__(self, weights: str | Path = SHIPPED / "face_generator.safetensors") -> None:
        network = Autoencoder.load(Path(weights))
        super().__init__(SIZE, (1, network.arguments["dimension"]), blur_px=1.5)
        root = symmetric_root(network.covariance + 1e-3 * torch.eye(len(network.mean)))
        whiten = nn.Linear(*root.shape).requires_grad_(False)
        whiten.load_state_dict({"weight": root.inverse(), "bias": -root.inverse() @ network.mean})
        self.network, self.encoder, self.prior = network, nn.Sequential(network.encoder, whiten), Frozen(root=root)

    def latents(self, normal: Tensor) -> Tensor:
        return self.network.mean + normal @ self.prior.root

    def forward(self, latents: Tensor) -> Tensor:
        return self.network(latents[:, 0])
