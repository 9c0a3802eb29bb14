"""Training the compact face generator, and encoders for other generators."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, avg_pool2d

from uvkit import registry
from uvkit.face_generators.compact import Autoencoder
from uvkit.models.supervised import SupervisedModel
from uvkit.networks.encoder import SIZE, Encoder
from uvkit.networks.stored import as_images
from uvkit.plugins import build


def _pyramid_error(output: Tensor, truth: Tensor) -> Tensor:
    """The absolute error of colours, and of their slopes at three scales, most in the middle of the face."""
    steps = torch.linspace(-1, 1, SIZE, device=output.device)
    weight = 0.4 + 2 * (-(steps.square() + (steps[:, None] - 0.15).square()) / 0.2).exp()
    error = (output - truth) * weight
    total = error.abs().mean()
    for _ in range(3):
        total = total + error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        error = avg_pool2d(error, 2)
    return total


@registry.MODELS.register_module(name="face_generator")
class FaceGeneratorModel(SupervisedModel):
    """An autoencoder whose codes are held small and shaken by `noise`, so that the space between them is faces too."""

    def __init__(
        self, network: dict[str, Any], noise: float = 0.08, prior_weight: float = 0.004, start: str | None = None
    ) -> None:
        super().__init__(Autoencoder(**network), start)
        self.noise, self.prior_weight = noise, prior_weight

    def forward(self, picture: Tensor, mode: str = "tensor", **_: Any) -> Any:  # type: ignore[override]
        faces = as_images(picture)
        codes = self.network.encoder(faces)
        if mode == "loss":
            self.network.track(codes)  # type: ignore[operator]
        outputs = self.network(codes + self.noise * torch.randn_like(codes) * (mode == "loss")), codes
        return self.losses(outputs, {"faces": faces}) if mode == "loss" else [self.measures(outputs, {"faces": faces})]

    def losses(self, outputs: tuple[Tensor, Tensor], labels: dict[str, Tensor]) -> dict[str, Tensor]:
        drawn, codes = outputs
        return {
            "pixel_loss": _pyramid_error(drawn, labels["faces"]),
            "prior_loss": self.prior_weight * codes.square().mean(),
        }

    def measures(self, outputs: tuple[Tensor, Tensor], labels: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"psnr": -10 * (outputs[0] - labels["faces"]).square().mean((1, 2, 3)).log10()}


@registry.MODELS.register_module(name="face_encoder")
class FaceEncoderModel(SupervisedModel):
    """An encoder that learns to undo a frozen `generator` from its own samples, and so needs no data."""

    def __init__(self, generator: dict[str, Any], start: str | None = None) -> None:
        frozen = build(registry.FACE_GENERATORS, generator).eval()
        super().__init__(Encoder(frozen.latent_shape[1]), start)
        self.frozen = (frozen,)  # out of the module tree, and so out of checkpoints

    def forward(self, seed: Tensor, mode: str = "tensor") -> Any:  # type: ignore[override]
        generator = self.frozen[0].to(seed.device)
        slots, dimension = generator.latent_shape
        draws = [torch.randn(dimension, generator=torch.Generator().manual_seed(one)) for one in seed.tolist()]
        with torch.no_grad():
            latents = generator.latents(torch.stack(draws).to(seed.device)[:, None].expand(-1, slots, -1))
            faces = torch.cat([adaptive_avg_pool2d(generator(one[None]).clamp(0, 1), SIZE) for one in latents])
        found, labels = generator.latents(self.network(faces)), {"latents": latents[:, 0]}
        return self.losses(found, labels) if mode == "loss" else [self.measures(found, labels)]

    def losses(self, outputs: Tensor, labels: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"latent_loss": self.measures(outputs, labels)["latent_error"].mean()}

    def measures(self, outputs: Tensor, labels: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"latent_error": (outputs - labels["latents"]).square().mean(1)}
