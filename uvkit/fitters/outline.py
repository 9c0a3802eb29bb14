"""The fit that also pulls the mesh's outline onto the head's outline in the picture."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch

from uvkit.fitters.gauss_newton import State, Targets
from uvkit.fitters.landmark import LandmarkFitter
from uvkit.geometry.camera import project
from uvkit.geometry.closeup import CloseUp
from uvkit.geometry.matting import sharpen
from uvkit.geometry.sampling import sample
from uvkit.geometry.view import View
from uvkit.interfaces import HeadModel, Renderer
from uvkit.registry import FITTERS
from uvkit.structures import Landmarks, Masks, Photo

COUNT = 160
_STEPS = 41
_LOWEST_Y = -0.115  # below this the neck meets collars and shoulders
_CLOSE_UP_PX = 384
_MATTING_BAND_M = 0.006


def outline_targets(
    head: HeadModel, view: View, skin: np.ndarray, background: np.ndarray, reach_m: float, sigma_m: float
) -> Targets:
    """A batch of one with `COUNT` targets, each binding only across the outline; those not found weigh nothing.

    From each vertex on the outline, the masks (H, W) are searched within `reach_m` for a place where skin
    meets background. Hair may be of any thickness, so there the scalp is only kept from sticking out.
    """
    allowed = (head.regions["skin"] > 0.5) & (head.mean[:, 1].numpy() > _LOWEST_Y)
    ids = np.flatnonzero(allowed & (np.abs(view.facing) < 0.25))
    tips = torch.from_numpy(view.vertices[ids] + 0.001 * view.normals[ids])[None]
    points = view.points[ids, :2]
    outward = project(tips, view.camera)[0, :, :2].numpy() - points
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    clearance = max(1.0, 0.0005 * view.pixels_per_metre)
    beyond = sample(view.covered.view(np.uint8), points + clearance * outward, 1, cv2.INTER_NEAREST)
    # One vertex for each 4 mm of outline, the most nearly edge-on: the mesh is far denser at the lips than elsewhere.
    order = np.flatnonzero(beyond == 0)
    order = order[np.argsort(np.abs(view.facing[ids[order]]))]
    cells = np.floor(points[order] / (0.004 * view.pixels_per_metre))
    chosen = order[np.unique(cells, axis=0, return_index=True)[1]]
    chosen = np.resize(chosen, COUNT) if len(chosen) else np.zeros(COUNT, int)
    found = np.arange(COUNT) < len(np.unique(chosen)) * (len(order) > 0)
    ids, points, outward = ids[chosen], points[chosen], outward[chosen]

    margin = 0.002 * view.pixels_per_metre
    offsets = np.linspace(-1, 1, _STEPS) * reach_m * view.pixels_per_metre
    rays = points[:, None] + offsets[:, None] * outward[:, None]
    empty = sample(background, rays, 0) - 0.5
    crossing = (empty[:, :-1] < 0) & (empty[:, 1:] >= 0)
    step = np.where(crossing, np.abs(offsets[:-1]), np.inf).argmin(1)
    rows = np.arange(COUNT)
    share = -empty[rows, step] / np.maximum(empty[rows, step + 1] - empty[rows, step], 1e-6)
    offset = offsets[step] + share.clip(0, 1) * (offsets[1] - offsets[0])
    edge = points + offset[:, None] * outward
    bare = sample(skin, edge - margin * outward, 0) > 0.6
    under_hair = ~bare & (head.regions["scalp"][ids] > 0.5) & (offset < 2 * margin)
    found &= crossing.any(1) & (bare | under_hair) & (sample(background, edge + margin * outward, 0) > 0.6)
    edge -= margin * outward * under_hair[:, None]

    whitening = np.zeros((COUNT, 2, 2))
    whitening[found, 0] = outward[found] / (sigma_m * view.pixels_per_metre)
    return Targets(*(torch.from_numpy(array)[None] for array in (ids, edge.astype(np.float64), whitening)))


@FITTERS.register_module(name="outline")
class OutlineFitter(LandmarkFitter):
    """The landmark fit, then drawn onto the outline that the masks and the photo's colours show.

    The outline is searched within `reach_m` of the mesh's, and believed to `sigma_m`.
    """

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        reach_m: float = 0.008,
        sigma_m: float = 0.0011,
        **landmark_fit: Any,
    ) -> None:
        super().__init__(head_model, **landmark_fit)
        self.renderer, self.reach_m, self.sigma_m = renderer, reach_m, sigma_m

    def solve(
        self, photos: Sequence[Photo], landmarks: Landmarks, targets: Targets, one_person: bool
    ) -> tuple[State, Targets]:
        state, targets = super().solve(photos, landmarks, targets, one_person)
        if landmarks.masks is None:
            return state, targets
        faces = zip(self.close_ups(photos, state), landmarks.masks, strict=True)
        targets += Targets.cat([self._outline(*face) for face in faces])
        return self.solver.refine(state, targets, 2, one_person), targets

    def close_ups(self, photos: Sequence[Photo], state: State) -> list[CloseUp]:
        head = self.solver.head_model
        faces = zip(photos, state.as_fit(head, torch.ones(len(state))), strict=True)
        return [CloseUp(self.renderer, head.layout.triangles, *face, _CLOSE_UP_PX) for face in faces]

    def _outline(self, view: CloseUp, masks: Masks) -> Targets:
        skin, hair = view.skin_and_hair(masks)
        background = 1 - sharpen(view.picture, skin + hair, _MATTING_BAND_M * view.pixels_per_metre)
        bare, empty = (1 - background) * (skin > hair), background * view.usable()
        found = outline_targets(self.solver.head_model, view, bare, empty, self.reach_m, self.sigma_m)
        return found.before(view.from_photo)
