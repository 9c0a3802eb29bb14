"""A head in FFHQ's crop, as a face generator would see it."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from uvkit.completers.ostec.projection import Projector
from uvkit.geometry.alignment import BACKGROUND, framed_camera
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import project
from uvkit.geometry.sampling import resize, sample
from uvkit.geometry.shading import sample_texture
from uvkit.geometry.view import View, Views
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures import Face, Sketch

_DEPTH_TOLERANCE_M = 0.002


class Portrait(View):
    """The head of a `person` at a yaw and a pitch, in `size`² pixels."""

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, person: Face, pose_deg: Sequence[float], size: int
    ) -> None:
        self.layout, self.person, self.size, vertices = head_model.layout, person, size, person.fit.vertices
        marks = vertices[:, head_model.landmarks_68]
        camera = framed_camera(marks, (*pose_deg, 0), size, "ffhq")
        super().__init__(Views(renderer, vertices, self.layout.triangles, camera, (size, size)))
        self.marks = marks

    def draw(self, maps: np.ndarray, outside: float = BACKGROUND / 255) -> np.ndarray:
        """An atlas (S, S, C) on the head."""
        drawn = sample_texture(self.fragments, self.layout, maps).reshape(self.size, self.size, -1)
        return np.where(self.covered[..., None], drawn, np.float32(outside))

    def places_and_scores(self, atlas: Atlas) -> tuple[np.ndarray, np.ndarray]:
        """Each texel's pixel (S, S, 2), and how squarely it is seen; -1 where it is hidden or outside."""
        spread = atlas.spread(np.c_[self.points, self.facing])
        farthest = sample(self.farthest_depth, spread[..., :2], 0, cv2.INTER_NEAREST)
        return spread[..., :2], np.where(spread[..., 2] < farthest + _DEPTH_TOLERANCE_M, spread[..., 3], np.float32(-1))

    def sketch(self, picture: np.ndarray, known: np.ndarray, projector: Projector) -> Sketch:
        """For a picture (size, size, 3) of this view, and how much each pixel (size, size, 1) counts."""
        size, device = projector.size, projector.mean.device
        small = (torch.from_numpy(resize(x, (size, size))).permute(2, 0, 1)[None].to(device) for x in (picture, known))
        landmarks = (project(self.marks, self.camera)[0, :, :2].numpy() + 0.5) * size / self.size - 0.5
        return Sketch(next(small), next(small), self.camera, landmarks, self.person)

    def change(
        self, picture: np.ndarray, projector: Projector, latents: torch.Tensor, light: torch.Tensor
    ) -> np.ndarray:
        """What the generator's face adds to the `picture`, at the scales that the generator can draw."""
        generator = projector.generator
        size = min(self.size, generator.size)
        drawn = projector.draw(latents, light, size)[0].permute(1, 2, 0).numpy(force=True)
        change = drawn - resize(picture, (size, size))
        return resize(
            cv2.GaussianBlur(change, (0, 0), generator.blur_px) if generator.blur_px else change, picture.shape
        )
