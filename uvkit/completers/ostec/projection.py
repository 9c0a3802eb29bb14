"""Finding the latent whose face best fits a sketch."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from uvkit.errors import WeightsError
from uvkit.interfaces import FaceGenerator, HeadModel
from uvkit.networks.encoder import Encoder
from uvkit.plugins import build
from uvkit.registry import FACE_GENERATORS, LOSSES
from uvkit.structures import Sketch

_FAST_LOSSES = {
    "photometric": {"type": "photometric", "weight": 0.1},
    "perceptual": {"type": "perceptual", "weight": 3.0},
    "identity": {"type": "identity", "weight": 2.0},
    "landmarks": {"type": "face_landmarks", "weight": 0.5},
    "prior": {"type": "latent_prior", "weight": 1.5},
}
_OWN_SHARE = 0.5  # of a step, for what each slot of the latent does apart from the others
_DRAFT_STEPS = 8


class Projector(nn.Module):
    """Adam on a `generator`'s normal coordinates, from its encoder's guess, or from the mean face if it has none.

    Pictures are compared at `size`² by the `losses`, which replace the default ones of the same name; None leaves one
    out. It stops after `steps`, or once `patience` steps have gained less than the share `tolerance`.
    """

    def __init__(
        self,
        head_model: HeadModel,
        generator: dict[str, Any] | None = None,
        encoder: str | Path | None = None,
        losses: dict[str, dict[str, Any] | None] | None = None,
        size: int = 128,
        steps: int = 32,
        rate: float = 0.06,
        patience: int = 10,
        tolerance: float = 0.005,
    ) -> None:
        super().__init__()
        self.generator: FaceGenerator = build(FACE_GENERATORS, generator or {"type": "compact"})
        if encoder:
            self.generator.encoder = network = Encoder.load(Path(encoder))
            if network.arguments["dimension"] != self.generator.latent_shape[1]:
                raise WeightsError(f"{encoder}: is the encoder of another generator")
        chosen = {name: loss for name, loss in (_FAST_LOSSES | (losses or {})).items() if loss}
        self.losses = nn.ModuleDict({name: build(LOSSES, loss, head_model=head_model) for name, loss in chosen.items()})
        self.size, self.steps, self.rate, self.patience, self.tolerance = size, steps, rate, patience, tolerance
        self.register_buffer("mean", torch.zeros(1, 1, self.generator.latent_shape[1]), persistent=False)

    mean: Tensor

    @torch.no_grad()
    def forward(self, sketch: Sketch, start: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The normal coordinates (1, slots, D), and the gain and offset (2, 3, 1, 1) that relight the drawn face.

        Without an encoder, the search sets out from `start`.
        """
        generator = self.generator
        objectives = [loss(sketch) for loss in self.losses.values()]
        if generator.encoder is not None:
            start = generator.encoder(sketch.picture)[:, None]
        start = (self.mean if start is None else start).expand(1, *generator.latent_shape)
        free = (torch.arange(start.shape[1]) < generator.free_slots).to(start)[:, None]
        shared, own, light = (
            start.new_zeros(shape, requires_grad=True) for shape in (self.mean.shape, start.shape, (2, 3, 1, 1))
        )
        optimiser, history = torch.optim.Adam([shared, own, light], self.rate, betas=(0.8, 0.99)), list[float]()
        for step in tqdm(range(self.steps), "projecting", leave=False, disable=None, delay=1):
            optimiser.param_groups[0]["lr"] = self.rate * (1 + math.cos(math.pi * step / self.steps)) / 2
            with torch.enable_grad():
                normal = start + free * (shared + _OWN_SHARE * own)
                latents = generator.latents(normal)
                if step % _DRAFT_STEPS == 0:
                    draw = generator.draft(latents.detach(), self.size)
                drawn = relit(draw(latents), light)
                total = torch.stack([objective(drawn, normal) for objective in objectives]).sum()
                optimiser.zero_grad()
                total.backward()
            optimiser.step()
            history.append(total.item())
            if step >= self.patience and min(history) > (1 - self.tolerance) * min(history[: -self.patience]):
                break
        return start + free * (shared + _OWN_SHARE * own), light.detach()

    @torch.no_grad()
    def draw(self, latents: Tensor, light: Tensor, size: int) -> Tensor:
        """The generator's own picture (1, 3, size, size), relit."""
        drawn = nn.functional.interpolate(self.generator(latents), size, mode="bicubic", antialias=True)
        return relit(drawn, light).clamp(0, 1)


def relit(pictures: Tensor, light: Tensor) -> Tensor:
    return pictures * (0.3 * light[0]).exp() + 0.05 * light[1]
