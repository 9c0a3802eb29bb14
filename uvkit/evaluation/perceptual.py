"""A perceptual score."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from uvkit.geometry.similarity import masked_mean
from uvkit.losses.features import feature_distance
from uvkit.networks.mobilenet import MobileNetV3


class PerceptualDistance:
    """The squared distance between unit-length ImageNet features at three scales: LPIPS without its learned weights."""

    def __init__(self) -> None:
        self.network = MobileNetV3(depth=11).eval()
        self.network.load_imagenet()

    @torch.no_grad()
    def __call__(self, first: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        distances = []
        for ours, theirs in zip(self.network(first), self.network(second), strict=True):
            squared = feature_distance(ours, theirs)
            distances.append(masked_mean(squared, interpolate(mask.float(), squared.shape[2:], mode="area")))
        return torch.stack(distances).mean(0)
