"""One identity fitted to several photos."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from uvkit.fitters.flow import flow_targets, local_contrast
from uvkit.fitters.gauss_newton import State, Targets
from uvkit.fitters.outline import OutlineFitter
from uvkit.geometry.device import as_arrays
from uvkit.geometry.regions import trackable
from uvkit.geometry.view import View
from uvkit.interfaces import HeadModel, MultiViewFitter, Renderer
from uvkit.registry import FITTERS
from uvkit.structures import Fit, Landmarks, Photo

_CONTRAST_M = 0.004


def _guides(state: State) -> list[int]:
    """For each view, the most alike of those that are more frontal. The most frontal is its own guide."""
    sight = state.rotation[:, 2]
    apart = torch.cdist(sight, sight) + 0.3 * torch.cdist(state.expression, state.expression)
    more_frontal = sight[None, :, 2] < sight[:, None, 2]
    return torch.where(more_frontal, apart, 1e3 - torch.eye(len(state))).argmin(1).tolist()


@FITTERS.register_module(name="joint")
class JointFitter(OutlineFitter, MultiViewFitter):
    """The outline fit of several photos with one identity, then aligned to each other by optical flow."""

    def __init__(self, head_model: HeadModel, renderer: Renderer, flow_rounds: int = 2, **outline_fit: Any) -> None:
        super().__init__(head_model, renderer, **outline_fit)
        self.flow_rounds, self.textured = flow_rounds, trackable(head_model)

    def fit_person(self, photos: Sequence[Photo], landmarks: Landmarks) -> Fit:
        return self.fit(photos, landmarks, one_person=True)

    def solve(
        self, photos: Sequence[Photo], landmarks: Landmarks, targets: Targets, one_person: bool
    ) -> tuple[State, Targets]:
        state, targets = super().solve(photos, landmarks, targets, one_person)
        ids = landmarks.vertex_ids.numpy()
        for _ in range(self.flow_rounds if one_person and len(photos) > 1 else 0):
            matches = self._matches(photos, state, ids[self.textured[ids]])
            state = self.solver.refine(state, targets + matches, 2, one_person)
        return state, targets

    def _matches(self, photos: Sequence[Photo], state: State, ids: np.ndarray) -> Targets:
        close_ups, rows = self.close_ups(photos, state), []
        views = [View(close_ups, i) for i in range(len(photos))]
        pairs = zip(255 * as_arrays(close_ups.pictures), views, strict=True)
        details = [local_contrast(picture, _CONTRAST_M * view.pixels_per_metre) for picture, view in pairs]
        for i, guide in enumerate(_guides(state)):
            flow = flow_targets(ids, views[guide], details[guide], views[i], details[i])
            rows.append(replace(flow, whitening=flow.whitening * (guide != i)))
        return Targets.cat(rows).before(close_ups.from_photo)
