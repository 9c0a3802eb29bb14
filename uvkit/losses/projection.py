"""The losses of projecting a sketch into a face generator.

Each is called with a `Sketch`, and returns the loss of a drawn picture (1, 3, S, S) and its normal coordinates.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, avg_pool2d, grid_sample, interpolate, softplus

from uvkit.geometry import crops
from uvkit.geometry.alignment import align, aligned_photo
from uvkit.geometry.similarity import masked_mean, ssim
from uvkit.interfaces import HeadModel
from uvkit.losses.features import FeatureTaps, feature_distance
from uvkit.losses.weighted import WeightedLoss
from uvkit.networks.stored import as_images
from uvkit.plugins import build
from uvkit.registry import LANDMARKERS, LOSSES, RECOGNISERS
from uvkit.structures import Sketch

Objective = Callable[[Tensor, Tensor], Tensor]
_SHIPPED_RECOGNISER = {"type": "trained"}


def _warp(affine: np.ndarray, size: int, like: Tensor) -> Callable[[Tensor], Tensor]:
    """A differentiable crop of pictures that are `like` one."""
    places = crops.transform(crops.invert(affine), np.dstack(np.meshgrid(np.arange(size), np.arange(size))))
    grid = torch.from_numpy((2 * places + 1) / like.shape[-1] - 1)[None].to(like)
    return lambda pictures: grid_sample(pictures, grid, padding_mode="border", align_corners=False)


@LOSSES.register_module(name="photometric")
class PhotometricLoss(WeightedLoss):
    """The log-cosh of the known pixels' errors in grey levels."""

    def forward(self, sketch: Sketch) -> Objective:
        def loss(drawn: Tensor, _: Tensor) -> Tensor:
            error = 255 * (drawn - sketch.picture)
            return self.weight * masked_mean(error + softplus(-2 * error) - np.log(2), sketch.known).sum()

        return loss


@LOSSES.register_module(name="structural")
class StructuralLoss(WeightedLoss):
    """One less the known pixels' SSIM, averaged over three scales."""

    def forward(self, sketch: Sketch) -> Objective:
        def loss(drawn: Tensor, _: Tensor) -> Tensor:
            scales = (ssim(*(avg_pool2d(x, step) for x in (drawn, sketch.picture, sketch.known))) for step in (1, 2, 4))
            return self.weight * (1 - torch.cat(list(scales)).mean())

        return loss


@LOSSES.register_module(name="perceptual")
class PerceptualLoss(WeightedLoss):
    """The distance between unit-length features after some `layers` of a trained recogniser, on known pixels."""

    def __init__(
        self,
        weight: float = 1.0,
        recogniser: dict[str, Any] = _SHIPPED_RECOGNISER,
        layers: tuple[int, ...] = (3, 7, 11),
    ) -> None:
        super().__init__(weight)
        network = build(RECOGNISERS, recogniser)
        self.taps, self.network = FeatureTaps(network, layers), network.layers[: max(layers)]

    def features(self, pictures: Tensor) -> list[Tensor]:
        return self.taps(self.network, 2 * pictures - 1)[1]

    def forward(self, sketch: Sketch) -> Objective:
        wanted = [(maps, adaptive_avg_pool2d(sketch.known, maps.shape[-1])) for maps in self.features(sketch.picture)]

        def loss(drawn: Tensor, _: Tensor) -> Tensor:
            pairs = zip(self.features(torch.where(sketch.known > 0, drawn, sketch.picture)), wanted, strict=True)
            distances = [masked_mean(feature_distance(ours, theirs), known) for ours, (theirs, known) in pairs]
            return self.weight * torch.cat(distances).mean()

        return loss


@LOSSES.register_module(name="identity")
class IdentityLoss(WeightedLoss):
    """The cosine distance from the person's photo."""

    def __init__(self, weight: float = 1.0, recogniser: dict[str, Any] = _SHIPPED_RECOGNISER) -> None:
        super().__init__(weight)
        self.recogniser = build(RECOGNISERS, recogniser)

    def forward(self, sketch: Sketch) -> Objective:
        size, box = self.recogniser.size, self.recogniser.box
        photo = aligned_photo(sketch.person, size, box)
        wanted = self.recogniser(as_images(torch.from_numpy(photo)[None].to(sketch.picture.device)))
        crop = _warp(align(sketch.landmarks_68, sketch.camera, size, box), size, sketch.picture)
        return lambda drawn, _: self.weight * (1 - (self.recogniser(crop(drawn)) * wanted).sum())


@LOSSES.register_module(name="face_landmarks")
class FaceLandmarkLoss(WeightedLoss):
    """How far the dense landmark network finds the 68 points from the sketch's, in percent of the side."""

    def __init__(self, head_model: HeadModel, weight: float = 1.0, landmarker: dict[str, Any] | None = None) -> None:
        super().__init__(weight)
        self.network = build(LANDMARKERS, landmarker or {"type": "dense"}, head_model=head_model).network

    def points(self, pictures: Tensor) -> Tensor:
        size = self.network.size
        return 100 / size * self.network(interpolate(pictures, size, mode="bilinear", antialias=True)).points[0, :68]

    def forward(self, sketch: Sketch) -> Objective:
        wanted = self.points(sketch.picture)
        return lambda drawn, _: self.weight * ((self.points(drawn) - wanted).square().sum(1) + 0.01).sqrt().mean()


@LOSSES.register_module(name="latent_prior")
class LatentPriorLoss(WeightedLoss):
    """The mean square of the normal coordinates."""

    def forward(self, sketch: Sketch) -> Objective:
        return lambda _, normal: self.weight * normal.square().mean()
