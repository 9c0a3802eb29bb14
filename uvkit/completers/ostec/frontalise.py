"""OSTeC's frontalisation: the finished head, rendered from the front and projected into a face generator."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from torch import Tensor, nn

from uvkit.completers.ostec.portrait import Portrait
from uvkit.completers.ostec.projection import Projector
from uvkit.completers.ostec.rules import colour_cast
from uvkit.geometry.camera import pose_deg
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize, sample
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

    def picture(self, projected: Projected, step: Tensor | None = None) -> np.ndarray:
        """The generator's face in 8 bits, or the one a `step` further on in its latents.

        A generator that draws no fine detail only corrects the render, which then moves as the generator's face does.
        """
        portrait, generator, size = projected.portrait, self.projector.generator, projected.portrait.size
        moved = projected.latents if step is None else projected.latents + step
        if not generator.blur_px:
            return to_uint8(self.drawn(moved, projected.light, size))
        change = portrait.change(projected.render, self.projector, projected.latents, projected.light)
        inside = smoothstep(cv2.distanceTransform(portrait.covered.view(np.uint8), cv2.DIST_L2, 3), 0, size / 20)
        picture = projected.render + (change - colour_cast(change, inside)) * inside[..., None]
        if step is None:
            return to_uint8(picture)
        before, after = (self.drawn(each, projected.light, generator.size) for each in (projected.latents, moved))
        flow = cv2.calcOpticalFlowFarneback(
            to_uint8(after[..., 1]), to_uint8(before[..., 1]), None, 0.5, 1, 9, 5, 5, 1.1, 0
        )  # type: ignore[call-overload]
        flow, relative = cv2.GaussianBlur(flow, (0, 0), 1.5), cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        shading = resize(after - sample(before, flow, order=relative), picture.shape)
        picture = sample(
            np.dstack([picture, inside]), resize(flow, picture.shape) * size / generator.size, order=relative
        )
        return to_uint8(picture[..., :3] + shading * picture[..., 3:])

    def drawn(self, latents: Tensor, light: Tensor, size: int) -> np.ndarray:
        """The generator's own picture (size, size, 3)."""
        return np.ascontiguousarray(self.projector.draw(latents, light, size)[0].permute(1, 2, 0).numpy(force=True))
