"""The losses that teach a recogniser: features (B, `dimension`) against the numbers (B,) of their `people`."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, normalize, one_hot

from uvkit.losses.weighted import WeightedLoss
from uvkit.registry import LOSSES


class _Classifier(WeightedLoss):
    def __init__(self, dimension: int, people: int, weight: float = 1.0) -> None:
        super().__init__(weight)
        self.classes = nn.Parameter(nn.init.xavier_uniform_(torch.empty(people, dimension)))

    def logits(self, features: Tensor, own: Tensor) -> Tensor:
        return linear(features, self.classes)

    def cosines(self, features: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
        """To every class (B, N), and the angle (B, 1) to the feature's own."""
        cosines = linear(normalize(features), normalize(self.classes)).float()
        return cosines, cosines[own][:, None].clamp(-1 + 1e-6, 1 - 1e-6).acos()

    def forward(self, features: Tensor, people: Tensor) -> Tensor:
        own = one_hot(people, len(self.classes)).bool()
        return self.weight * cross_entropy(self.logits(features, own), people)


@LOSSES.register_module(name="softmax")
class SoftmaxLoss(_Classifier):
    """Cross entropy over a linear classifier."""


@LOSSES.register_module(name="sphereface")
class SphereFaceLoss(_Classifier):
    """The own class's angle counts `margin` times (Liu et al. 2017), blended in as training goes on."""

    steps: Tensor

    def __init__(self, dimension: int, people: int, weight: float = 1.0, margin: int = 4) -> None:
        super().__init__(dimension, people, weight)
        self.margin = margin
        self.register_buffer("steps", torch.zeros(()))

    def logits(self, features: Tensor, own: Tensor) -> Tensor:
        cosines, angle = self.cosines(features, own)
        turns, plain = (self.margin * angle / math.pi).floor(), (1000 / (1 + 0.12 * self.steps)).clamp(min=5)
        self.steps += self.training
        harder = (1 - 2 * (turns % 2)) * (self.margin * angle).cos() - 2 * turns
        return features.norm(dim=1, keepdim=True) * torch.where(own, (plain * cosines + harder) / (1 + plain), cosines)


@LOSSES.register_module(name="arcface")
class ArcFaceLoss(_Classifier):
    """The own class's angle is widened by `margin` radians (Deng et al. 2019)."""

    def __init__(
        self, dimension: int, people: int, weight: float = 1.0, margin: float = 0.5, scale: float = 64
    ) -> None:
        super().__init__(dimension, people, weight)
        self.margin, self.scale = margin, scale

    def logits(self, features: Tensor, own: Tensor) -> Tensor:
        cosines, angle = self.cosines(features, own)
        # Past a half turn the cosine would rise again.
        beyond = angle.cos() - self.margin * math.sin(self.margin)
        return self.scale * torch.where(
            own, (angle + self.margin).cos().where(angle + self.margin < math.pi, beyond), cosines
        )


@LOSSES.register_module(name="class_centre")
class ClassCentreLoss(WeightedLoss):
    """Half the mean squared distance from learned centres (Wen et al. 2016).

    A centre's gradient is its summed offset from the batch's features over their count plus one, whatever `weight` is.
    """

    def __init__(self, dimension: int, people: int, weight: float = 0.008) -> None:
        super().__init__(weight)
        self.centres = nn.Parameter(torch.zeros(people, dimension))

    def forward(self, features: Tensor, people: Tensor) -> Tensor:
        centres, counts = self.centres[people], (people[:, None] == people).sum(1)
        pull = ((centres - features.detach()).square().sum(1) / (counts + 1)).sum() / 2
        return self.weight * (features - centres.detach()).square().sum(1).mean() / 2 + (pull - pull.detach())
