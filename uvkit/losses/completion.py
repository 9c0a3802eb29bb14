"""The losses of completion. Maps are (B, 3, H, W) in [0, 1], and `known` (B, 1, H, W) says where the truth was seen."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, softplus

from uvkit.geometry.window import high_pass, ramp
from uvkit.losses.weighted import WeightedLoss
from uvkit.registry import LOSSES


def _mean(errors: Tensor, known: Tensor) -> Tensor:
    return (errors.mean(1, keepdim=True) * known).sum() / known.sum().clamp(min=1)


@LOSSES.register_module(name="l1")
class L1Loss(WeightedLoss):
    """Mean absolute error, with colours in [-1, 1] as in the papers. The corners of hair and neck count for `rim`."""

    def __init__(self, weight: float = 1.0, rim: float = 1.0) -> None:
        super().__init__(weight)
        self.rim = rim

    def forward(self, output: Tensor, truth: Tensor, known: Tensor) -> Tensor:
        y, x = (torch.linspace(-1, 1, side, device=known.device) for side in known.shape[2:])
        known = known * (1 + (self.rim - 1) * ramp(torch.hypot(y[:, None], x), 0.4, 0.9))
        return self.weight * 2 * _mean((output - truth).abs(), known)


@LOSSES.register_module(name="mse")
class MSELoss(WeightedLoss):
    """Mean squared error, with colours in [-1, 1] as in the papers."""

    def forward(self, output: Tensor, truth: Tensor, known: Tensor) -> Tensor:
        return self.weight * 4 * _mean((output - truth).square(), known)


@LOSSES.register_module(name="detail")
class DetailLoss(WeightedLoss):
    """The difference in how much fine detail each 8² cell has, wherever in the cell it lies. Blur cannot lower it."""

    def forward(self, output: Tensor, truth: Tensor, known: Tensor) -> Tensor:
        greys = (high_pass(maps.mean(1, keepdim=True)) for maps in (output, truth))
        ours, theirs = ((avg_pool2d(grey.square() * known, 8) + 1e-6).sqrt() for grey in greys)
        return self.weight * 2 * _mean((ours - theirs).abs(), avg_pool2d(known, 8))


@LOSSES.register_module(name="adversarial")
class AdversarialLoss(WeightedLoss):
    """The non-saturating GAN loss. `weight` scales the generator's side."""

    def forward(self, fake_logits: Tensor) -> Tensor:
        return self.weight * softplus(-fake_logits.float()).mean()

    def of_discriminator(self, real_logits: Tensor, fake_logits: Tensor) -> Tensor:
        return (softplus(-real_logits.float()).mean() + softplus(fake_logits.float()).mean()) / 2


@LOSSES.register_module(name="centre")
class CentreLoss(WeightedLoss):
    """Mean squared distance of embeddings (B, D) from their identities' fixed centres (B, D)."""

    def forward(self, embeddings: Tensor, centres: Tensor) -> Tensor:
        return self.weight * torch.sum((embeddings - centres) ** 2, 1).mean()
