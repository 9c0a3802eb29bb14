"""The fit to landmarks alone."""

import math
from collections.abc import Sequence

import torch

from uvkit.fitters.gauss_newton import Solver, State, Targets
from uvkit.fitters.priors import Priors
from uvkit.interfaces import Fitter, HeadModel
from uvkit.registry import FITTERS
from uvkit.structures import Fit, Landmarks, Photo


def _lens(photo: Photo) -> list[float]:
    """Without a focal length the photo may be any crop, so its middle says nothing about the optical axis."""
    height, width = photo.pixels.shape[:2]
    return [math.nan] * 3 if photo.focal_px is None else [(width - 1) / 2, (height - 1) / 2, photo.focal_px]


@FITTERS.register_module(name="landmark")
class LandmarkFitter(Fitter):
    """A perspective fit to the landmarks, each weighted by its certainty.

    Each sigma is multiplied by `sigma_scale`: the smaller that is, the less the priors count.
    """

    def __init__(
        self,
        head_model: HeadModel,
        iterations: int = 6,
        sigma_scale: float = 1.3,
        priors: dict[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.solver = Solver(head_model, Priors(**(priors or {})))
        self.iterations, self.sigma_scale = iterations, sigma_scale

    def forward(self, photo: Photo, landmarks: Landmarks) -> Fit:
        return self.fit([photo] * len(landmarks), landmarks, one_person=False)

    def each(self, photos: Sequence[Photo], landmarks: Landmarks) -> Fit:
        return self.fit(photos, landmarks, one_person=False)

    def fit(self, photos: Sequence[Photo], landmarks: Landmarks, one_person: bool) -> Fit:
        """Each face of the batch lies in its own photo."""
        targets = Targets.isotropic(landmarks.vertex_ids, landmarks.points, landmarks.sigma_px * self.sigma_scale)
        state, _ = self.solve(photos, landmarks, targets, one_person)
        return state.as_fit(self.solver.head_model, landmarks.confidence)

    def solve(
        self, photos: Sequence[Photo], landmarks: Landmarks, targets: Targets, one_person: bool
    ) -> tuple[State, Targets]:
        """The solution, and all the targets that it rests on."""
        state = self.solver.start(targets, torch.tensor([_lens(photo) for photo in photos]))
        state = self.solver.with_gaps(state, targets)
        return self.solver.refine(state, targets, self.iterations, one_person), targets
