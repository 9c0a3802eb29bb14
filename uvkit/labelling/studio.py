"""One identity fitted to all of a London sitter's views, which labels the profiles where the teachers fail."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from uvkit.fitters.flow import flow_targets, local_contrast
from uvkit.fitters.gauss_newton import Solver, State, Targets
from uvkit.fitters.outliner import Outliner
from uvkit.fitters.priors import Priors
from uvkit.geometry.camera import rotation_from_pose
from uvkit.geometry.device import as_maps
from uvkit.geometry.regions import trackable
from uvkit.geometry.view import View, view_of
from uvkit.interfaces import HeadModel, Renderer
from uvkit.labelling.dense import dense_vertices
from uvkit.labelling.ears import EarFinder
from uvkit.labelling.teacher_points import Crop, FaceMeshMap, lip_targets, sparse_targets

# Each view's nominal yaw, and the view whose picture is wrapped onto it.
VIEWS = {
    "front": (0, 1),
    "left_3quarter": (-45, 0),
    "right_3quarter": (45, 0),
    "left_profile": (-85, 1),
    "right_profile": (85, 2),
}
MOODS = ("neutral", "smiling")
_PRIORS = Priors(distance_m=2.0, log_distance_sigma=0.05, expression_sigma=0.12)


@cache
def _flow_vertices(head: HeadModel) -> np.ndarray:
    ids = dense_vertices(head, 700)
    return ids[trackable(head)[ids]]


class Sitter:
    """The crops of one person in the order of `MOODS`, then `VIEWS`, and their joint fit."""

    def __init__(self, head: HeadModel, renderer: Renderer, mesh_map: FaceMeshMap, crops: list[Crop]) -> None:
        self.head, self.renderer, self.crops = head, renderer, crops
        self.solver = Solver(head, _PRIORS)
        self.details = [local_contrast(crop["picture"], 6) for crop in crops]
        self.yaw = torch.tensor([yaw for yaw, _ in VIEWS.values()] * len(MOODS)).double()
        rotation = rotation_from_pose(self.yaw[:, None] * torch.tensor([1, 0, 0]))
        self.teachers = self._teacher_targets(mesh_map)
        self.state: State = replace(
            self.solver.start(sparse := sparse_targets(self.solver, crops, 3.0)), rotation=rotation
        )
        self._refine(sparse + self.teachers, 3)
        # How far the lips are parted is measured, as lips that start shut would stay so. A profile follows its source.
        gaps = self.solver.with_gaps(self.state, lip_targets(head, crops)).gaps
        measured = [self._source(i) if abs(yaw) > 60 else i for i, yaw in enumerate(self.yaw)]
        self.state = replace(self.state, gaps=gaps[measured])
        self._refine(sparse + self.teachers, 5)
        self.teachers += replace(sparse, whitening=sparse.whitening * self._by_view(0, 0.3, 0.4)[..., None, None])

    def _source(self, index: int) -> int:
        return index - index % len(VIEWS) + list(VIEWS.values())[index % len(VIEWS)][1]

    def _by_view(self, front: float, oblique: float, profile: float) -> torch.Tensor:
        return torch.tensor([front, oblique, oblique, profile, profile] * len(MOODS))[:, None]

    def _teacher_targets(self, mesh_map: FaceMeshMap) -> Targets:
        far_side = self.head.mean[mesh_map.vertex_ids, 0] * self.yaw[:, None].sign() > 0.005
        return mesh_map.targets(self.crops, self._by_view(1.3, 4.5, torch.inf) * (1 + 2 * far_side))

    def _refine(self, targets: Targets, iterations: int) -> None:
        for _ in range(iterations):
            # A neutral face has no expression, and a smile is much the same from every side.
            expected = self.state.expression[len(VIEWS)] * (torch.arange(len(self.crops)) >= len(VIEWS))[:, None]
            self.state = self.solver.refine(self.state, targets, 1, one_person=True, expected_expression=expected)

    def views(self) -> list[View]:
        fits = self.state.as_fit(self.head)
        return [
            view_of(self.renderer, fit.vertices[0].numpy(), self.head.layout.triangles, fit.camera, crop["hair"].shape)
            for fit, crop in zip(fits, self.crops, strict=True)
        ]

    def profiles(self) -> list[tuple[View, np.ndarray]]:
        return [
            pair
            for pair, yaw in zip(zip(self.views(), self.details, strict=True), self.yaw, strict=True)
            if abs(yaw) > 60
        ]

    def pin_ears(self, finder: EarFinder) -> None:
        rows = zip(self.views(), self.details, (self.yaw.abs() > 60).tolist(), strict=True)
        self.teachers += Targets.cat([finder.targets(*row) for row in rows])
        self._refine(self.teachers, 3)

    def align(self, reaches_m: tuple[float, ...]) -> None:
        """For each reach, match outlines to the wall and views to each other, and fit again."""
        details, ids, outliner = self.details, _flow_vertices(self.head), Outliner(self.head)
        masks = [
            ((crop["person"] > 128) & (crop["hair"] < 100), 1 - crop["person"] / np.float32(255)) for crop in self.crops
        ]
        for reach_m in reaches_m:
            views, rows = self.views(), []
            for i, (view, (skin, wall)) in enumerate(zip(views, masks, strict=True)):
                source = self._source(i)
                flow = flow_targets(ids, views[source], details[source], view, details[i])
                flow = replace(flow, whitening=flow.whitening * (i % len(VIEWS) > 0))
                rows.append(flow + outliner(view.views, as_maps(skin).float(), as_maps(wall), reach_m, reach_m / 5))
            self.matches = Targets.cat(rows)
            self._refine(self.teachers + self.matches, 2)
