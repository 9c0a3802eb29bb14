"""Direct matching, and the UV-GAN paper's three ways to close the gap between two poses."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from uvkit.geometry.camera import pose_deg
from uvkit.interfaces import HeadModel, Matcher, Painter, Renderer
from uvkit.matchers.describer import PHOTO
from uvkit.pipelines.poses import PoseSynthesiser
from uvkit.registry import MATCHERS
from uvkit.structures import Box, Embeddings, Face

_PAPER_YAWS_DEG = tuple(range(0, 91, 15))


def _seen_side(synthesise: PoseSynthesiser, yaw_deg: float, face: Face, size: int, box: Box | None) -> np.ndarray:
    """The side that the photo saw, mirrored if need be so that the nose points right."""
    side = 1 if pose_deg(face.fit.camera)[0, 0] > 0 else -1
    return synthesise(face, (side * yaw_deg, 0.0, 0.0), size, box)[:, ::side]


def across_poses(scores: Tensor, reverse: Tensor, first: Embeddings, second: Embeddings) -> Tensor:
    """`scores` where the first face is the more turned, and `reverse` where the second is."""
    return torch.lerp(reverse, scores, ((first.yaw_deg.abs() - second.yaw_deg.abs()).sign() + 1) / 2)


def cosine(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).flatten(1).sum(1)


@MATCHERS.register_module(name="direct")
class DirectMatcher(Matcher):
    """The two photos."""

    def __call__(self, first: Embeddings, second: Embeddings) -> Tensor:
        return cosine(first.of(PHOTO), second.of(PHOTO))


class RenderMatcher(Matcher):
    def __init__(self, yaws_deg: Sequence[float]) -> None:
        self.yaws_deg, self.views = [float(yaw) for yaw in yaws_deg], [f"yaw {yaw:g}" for yaw in yaws_deg]

    def painters(self, head_model: HeadModel, renderer: Renderer) -> dict[str, Painter]:
        synthesise = PoseSynthesiser(head_model, renderer)
        return {view: partial(_seen_side, synthesise, yaw) for view, yaw in zip(self.views, self.yaws_deg, strict=True)}


@MATCHERS.register_module(name="profile_to_frontal")
class ProfileToFrontal(RenderMatcher):
    """The more turned face, rendered from the front, against the other's photo."""

    def __init__(self) -> None:
        super().__init__([0])

    def __call__(self, first: Embeddings, second: Embeddings) -> Tensor:
        scores, reverse = (cosine(a.of(*self.views), b.of(PHOTO)) for a, b in ((first, second), (second, first)))
        return across_poses(scores, reverse, first, second)


@MATCHERS.register_module(name="frontal_to_profile")
class FrontalToProfile(RenderMatcher):
    """The more frontal face, rendered at the nearest of `yaws_deg` to the other's, against the other's photo."""

    def __init__(self, yaws_deg: Sequence[float] = _PAPER_YAWS_DEG) -> None:
        super().__init__(yaws_deg)

    def _turned_to(self, profile: Embeddings, frontal: Embeddings) -> Tensor:
        nearest = (profile.yaw_deg.abs()[:, None] - torch.tensor(self.yaws_deg)).abs().argmin(1)
        return cosine(profile.of(PHOTO)[:, 0], frontal.of(*self.views)[torch.arange(len(frontal)), nearest])

    def __call__(self, first: Embeddings, second: Embeddings) -> Tensor:
        return across_poses(self._turned_to(first, second), self._turned_to(second, first), first, second)


@MATCHERS.register_module(name="template")
class TemplateMatcher(RenderMatcher):
    """The mean embeddings of both heads' renders at `yaws_deg`. The defaults are the paper's.

    The photo joins the mean as `photo_weight` renders would.
    """

    def __init__(
        self,
        yaws_deg: Sequence[float] = _PAPER_YAWS_DEG,
        photo_weight: float = 0,
    ) -> None:
        super().__init__(yaws_deg)
        self.photo_weight = photo_weight

    def template(self, faces: Embeddings) -> Tensor:
        return normalize(faces.of(*self.views).sum(1) + self.photo_weight * faces.of(PHOTO)[:, 0])

    def __call__(self, first: Embeddings, second: Embeddings) -> Tensor:
        return cosine(self.template(first), self.template(second))


@MATCHERS.register_module(name="blend")
class BlendMatcher(TemplateMatcher):
    """A template that is half the photo, and half renders at 0, 30 and 60 degrees."""

    def __init__(self) -> None:
        super().__init__([0, 30, 60], photo_weight=3)
