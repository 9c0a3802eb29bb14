"""The fit to landmarks alone."""

import torch

from uvkit.fitters.gauss_newton import Priors, Solver, State, Targets
from uvkit.interfaces import Fitter, HeadModel
from uvkit.registry import FITTERS
from uvkit.structures import Fit, Landmarks, Photo


@FITTERS.register_module(name="landmark")
class LandmarkFitter(Fitter):
    """A perspective fit to the landmarks, each weighted by its certainty.

    Each sigma is multiplied by `sigma_scale`: the smaller that is, the less the priors count.
    """

    def __init__(
        self,
        head_model: HeadModel,
        iterations: int = 6,
        sigma_scale: float = 0.7,
        priors: dict[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.solver = Solver(head_model, Priors(**(priors or {})))
        self.iterations, self.sigma_scale = iterations, sigma_scale

    def forward(self, photo: Photo, landmarks: Landmarks) -> Fit:
        targets = Targets.isotropic(landmarks.vertex_ids, landmarks.points, landmarks.sigma_px * self.sigma_scale)
        return self.solve(photo, landmarks, targets).as_fit(self.solver.head_model, landmarks.confidence)

    def solve(self, photo: Photo, landmarks: Landmarks, targets: Targets) -> State:
        # Without a focal length the photo may be any crop, so its middle says nothing about the optical axis.
        centre = None if photo.focal_px is None else (torch.tensor(photo.pixels.shape[1::-1]) - 1) / 2
        state = self.solver.start(targets, centre, photo.focal_px)
        return self.solver.refine(state, targets, self.iterations, photo.focal_px)
