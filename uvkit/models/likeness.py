"""The losses that a frozen recogniser gives a completed window."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from uvkit import registry
from uvkit.head_models import load_builtin
from uvkit.losses.features import FeatureTaps, feature_distance
from uvkit.pipelines.identity import WindowIdentity
from uvkit.plugins import build
from uvkit.renderers import CPURenderer


class Likeness:
    """A `recogniser` sees the first `samples` windows on the mean head, and `loss` draws each to its person's centre.

    That is the mean embedding of the person's complete maps, or with `own_truth` the embedding of the sample's truth.
    Then the features after some `layers` can be drawn to the truth's too, by `feature_weight`. Each step takes one of
    `poses_deg`, since a pattern that fools the recogniser holds for only one.
    """

    def __init__(
        self,
        windows_of: Callable[[int], Tensor],
        device: torch.device,
        recogniser: dict[str, Any],
        loss: dict[str, Any],
        samples: int | None = None,
        own_truth: bool = False,
        layers: Sequence[int] = (),
        feature_weight: float = 1.0,
        poses_deg: Sequence[Sequence[float]] = ((0, 0, 0),),
    ) -> None:
        network = build(registry.RECOGNISERS, recogniser)
        self.embed = WindowIdentity(load_builtin(), CPURenderer(), network, poses_deg).to(device)
        self.loss, self.taps = build(registry.LOSSES, loss), FeatureTaps(network, layers)
        self.windows_of, self.samples, self.own_truth, self.feature_weight = (
            windows_of,
            samples,
            own_truth,
            feature_weight,
        )
        self.centres = dict[int, Tensor]()

    @torch.no_grad()
    def _centre(self, person: int, device: torch.device) -> Tensor:
        if person not in self.centres:
            self.centres[person] = self.embed(self.windows_of(person).to(device)).mean(0)
        return self.centres[person]

    def __call__(self, output: Tensor, truth: Tensor, people: Tensor) -> dict[str, Tensor]:
        output, truth, pose = output[: self.samples], truth[: self.samples], int(torch.randint(len(self.embed.uv), ()))
        if not self.own_truth:
            centres = torch.stack([self._centre(person, output.device) for person in people[: self.samples].tolist()])
            return {"identity_loss": self.loss(self.embed(output, pose), centres)}
        (centres, wanted), (embeddings, found) = (self.taps(self.embed, maps, pose) for maps in (truth, output))
        losses = {"identity_loss": self.loss(embeddings, centres)}
        if wanted:
            distances = [feature_distance(*pair).mean() for pair in zip(found, wanted, strict=True)]
            losses["feature_loss"] = self.feature_weight * torch.stack(distances).mean()
        return losses
