"""OSTeC's frontalisation: the finished head, rendered from the front and projected into a face generator."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from torch import Tensor, nn

from uvkit.completers.ostec.portrait import Portrait
from uvkit.completers.ostec.projection import Projector
from uvkit.geometry.camera import pose_deg
from uvkit.geometry.mesh import smoothstep
from uvkit.interfaces import HeadModel, Renderer
from uvkit.io.images import to_uint8
from uvkit.structures import Face

_GUESS_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Projected:
    """A view of a head, and the generator's face that fits it."""

    portrait: Portrait
    render: np.ndarray  # (S, S, 3) in [0, 1]
    latents: Tensor
    light: Tensor


class Frontaliser(nn.Module):
    def __init__(self, head_model: HeadModel, renderer: Renderer, **projection: Any) -> None:
        super().__init__()
        self.head_model, self.renderer, self.projector = head_model, renderer, Projector(head_model, **projection)

    def forward(self, face: Face, size: int, frontal: bool = True) -> Projected:
        """The head from the front, or at the photo's own yaw and pitch."""
        if face.texture is None or face.visibility is None:
            raise ValueError("the face was cut without its texture")
        pose = (0.0, 0.0) if frontal else pose_deg(face.fit.camera)[0, :2].tolist()
        portrait = Portrait(self.head_model, self.renderer, face, pose, size)
        render, seen = (
            portrait.draw(face.texture / np.float32(255)),
            smoothstep(face.visibility / np.float32(255), 0.2, 0.4),
        )
        known = portrait.draw(_GUESS_WEIGHT + (1 - _GUESS_WEIGHT) * seen, 0)
        normal, light = self.projector(portrait.sketch(render, known, self.projector))
        return Projected(portrait, render, self.projector.generator.latents(normal), light)

    def picture(self, projected: Projected) -> np.ndarray:
        """The generator's face in 8 bits. Detail that it cannot draw is the render's."""
        portrait = projected.portrait
        change = portrait.change(projected.render, self.projector, projected.latents, projected.light)
        if self.projector.generator.blur_px:  # or its blur would be a halo round the head
            change *= cv2.blur(portrait.covered.astype(np.float32), (3, 3))[..., None]
        return to_uint8(projected.render + change)
