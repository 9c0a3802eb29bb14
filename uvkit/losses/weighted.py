"""What the losses with one weight share."""

from torch import nn


class WeightedLoss(nn.Module):
    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight
