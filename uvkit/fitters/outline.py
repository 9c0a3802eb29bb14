"""The fit that also pulls the mesh's outline onto the head's outline in the picture."""

from collections.abc import Sequence
from typing import Any

from uvkit.fitters.gauss_newton import State, Targets
from uvkit.fitters.landmark import LandmarkFitter
from uvkit.fitters.outliner import Outliner
from uvkit.geometry import maps
from uvkit.geometry.closeup import CloseUps
from uvkit.geometry.matting import sharpen
from uvkit.interfaces import HeadModel, Renderer
from uvkit.registry import FITTERS
from uvkit.structures import Landmarks, Photo

_CLOSE_UP_PX = 384
_MATTING_BAND_M = 0.006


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
        self.outliner = Outliner(head_model)

    def solve(
        self, photos: Sequence[Photo], landmarks: Landmarks, targets: Targets, one_person: bool
    ) -> tuple[State, Targets]:
        state, targets = super().solve(photos, landmarks, targets, one_person)
        if landmarks.masks is None:
            return state, targets
        views = self.close_ups(photos, state)
        skin, hair = views.skin_and_hair(landmarks.masks)
        head = sharpen(views.pictures, skin + hair, _MATTING_BAND_M * views.usual_pixels_per_metre)
        bare, empty = head * maps.above(skin, hair), (1 - head) * views.usable()
        targets += self.outliner(views, bare, empty, self.reach_m, self.sigma_m).before(views.from_photo)
        return self.solver.refine(state, targets, 2, one_person), targets

    def close_ups(self, photos: Sequence[Photo], state: State) -> CloseUps:
        head = self.solver.head_model
        return CloseUps(self.renderer, head.layout.triangles, photos, state.as_fit(head), _CLOSE_UP_PX)
