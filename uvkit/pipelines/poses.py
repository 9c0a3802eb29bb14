"""A face at any pose, cropped as a recogniser wants it."""

import cv2
import numpy as np

from uvkit.geometry.alignment import BACKGROUND, Framing, framed_camera
from uvkit.geometry.sampling import resize
from uvkit.geometry.shading import render
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures import Face, TexturedMesh

_TEXELS_PER_PIXEL = 2.3  # of the atlas's side, for each pixel of the crop's; a finer texture would alias


class PoseSynthesiser:
    def __init__(self, head_model: HeadModel, renderer: Renderer) -> None:
        self.head_model, self.renderer = head_model, renderer

    def __call__(
        self,
        face: Face,
        pose_deg: tuple[float, float, float],
        size: int,
        box: Framing,
        jitter: np.ndarray | None = None,
        background: np.ndarray | None = None,
    ) -> np.ndarray:
        """The face's head at a yaw, pitch and roll, as `aligned_photo` would crop it, on grey or on `background`."""
        if (texture := face.texture) is None:
            raise ValueError("the face was cut without its texture")
        vertices = face.fit.vertices
        camera = framed_camera(vertices[:, self.head_model.landmarks_68], pose_deg, size, box, jitter)
        if len(texture) > 1.4 * _TEXELS_PER_PIXEL * size:
            texture = resize(texture, (len(texture) // 2,) * 2)
        mesh = TexturedMesh(self.head_model.layout, vertices[0].numpy(), texture)
        picture, covered = render(self.renderer, mesh, camera, (size, size))
        under = np.full_like(picture, BACKGROUND) if background is None else background.copy()
        return cv2.copyTo(picture, covered.view(np.uint8), under)
