"""The landmark network's losses."""

import torch
from torch import Tensor, nn

from uvkit.geometry.posing import LIDS, LIPS
from uvkit.losses.weighted import WeightedLoss
from uvkit.registry import LOSSES


@LOSSES.register_module(name="landmark")
class LandmarkLoss(nn.Module):
    """Distance to each point, the likelihood of that distance, and cross-entropy of the attention."""

    def __init__(self, attention_weight: float = 0.3, uncertainty_weight: float = 0.3) -> None:
        super().__init__()
        self.attention_weight, self.uncertainty_weight = attention_weight, uncertainty_weight

    def forward(
        self, points: Tensor, miss_px: Tensor, attention: Tensor, stride: int, truth: Tensor, weight: Tensor
    ) -> dict[str, Tensor]:
        """Points are (B, L, 2), attention (B, L, cells) is log-probabilities over a square, and the rest are (B, L)."""
        weight = weight / weight.sum().clamp(min=1)
        distance = ((points - truth).square().sum(2) + 0.01).sqrt()
        side = round(attention.shape[2] ** 0.5)
        cell = ((truth + 0.5) / stride - 0.5).clamp(0, side - 1.001)
        (x, y), (right, down) = cell.long().unbind(2), cell.frac().unbind(2)
        corners = (y * side + x)[..., None] + torch.tensor([0, 1, side, side + 1], device=x.device)
        shares = torch.stack([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down], 2)
        entropy = -(attention.gather(2, corners) * shares).sum(2)
        return {
            # Concave, so that the last half pixel of an easy point is not drowned by the hard ones.
            "point_loss": (weight * 4 * torch.log1p(distance / 3)).sum(),
            "attention_loss": self.attention_weight * (weight * entropy).sum(),
            "uncertainty_loss": self.uncertainty_weight
            * (weight * (distance.detach() / miss_px + miss_px.log())).sum(),
        }


@LOSSES.register_module(name="gap")
class GapLoss(WeightedLoss):
    """The error in how far the lids, and the lips, are apart. Among hundreds of points, a blink would hardly count."""

    def forward(self, points: Tensor, truth: Tensor, weight: Tensor) -> dict[str, Tensor]:
        """Points (B, L, 2) begin with the 68 of iBUG, and `weight` is (B, L)."""
        upper, lower = torch.tensor(LIPS + LIDS).T
        miss, weight = points - truth, weight[:, upper] ** 2
        errors = ((miss[:, upper] - miss[:, lower]).square().sum(2) + 0.01).sqrt()
        return {"gap_loss": self.weight * (weight * errors).sum() / weight.sum().clamp(min=1)}


@LOSSES.register_module(name="mask")
class MaskLoss(WeightedLoss):
    """Cross-entropy against soft labels."""

    def __init__(self, weight: float = 3.0) -> None:
        super().__init__(weight)

    def forward(self, logits: Tensor, truth: Tensor, weight: Tensor) -> dict[str, Tensor]:
        """Logits and truth are (B, C, H, W), and `weight` is (B, H, W)."""
        return {"mask_loss": -self.weight * ((logits.log_softmax(1) * truth).sum(1) * weight).mean()}
