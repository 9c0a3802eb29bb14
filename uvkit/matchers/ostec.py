"""Recognition through OSTeC's frontalisation."""

from typing import Any

import numpy as np

from uvkit.completers.ostec.frontalise import Frontaliser
from uvkit.geometry import crops
from uvkit.geometry.alignment import align, aligned_photo
from uvkit.geometry.camera import pose_deg, project
from uvkit.interfaces import HeadModel, Painter, Renderer
from uvkit.matchers.strategies import ProfileToFrontal
from uvkit.registry import MATCHERS
from uvkit.structures import Box, Face

_SIZE = 256


@MATCHERS.register_module(name="ostec")
class OSTeCMatcher(ProfileToFrontal):
    """The more turned face, frontalised by projection into a face generator, against the other's photo.

    A face within `frontal_deg` of frontal is left as it is. `projection` sets the `Projector`.
    """

    def __init__(self, frontal_deg: float = 15, projection: dict[str, Any] | None = None) -> None:
        super().__init__()
        self.frontal_deg, self.projection = frontal_deg, projection or {}
        self.views = [f"projected beyond {frontal_deg:g} by {self.projection}"]

    def painters(self, head_model: HeadModel, renderer: Renderer) -> dict[str, Painter]:
        frontalise = Frontaliser(head_model, renderer, **self.projection).eval()

        def paint(face: Face, size: int, box: Box | None) -> np.ndarray:
            if abs(pose_deg(face.fit.camera)[0, 0]) < self.frontal_deg:
                return aligned_photo(face, size, box)
            projected = frontalise(face, _SIZE)
            camera = projected.portrait.camera
            affine = align(project(projected.portrait.marks, camera)[0, :, :2].numpy(), camera, size, box)
            return crops.crop(frontalise.picture(projected), affine, size, None)

        return {self.views[0]: paint}
