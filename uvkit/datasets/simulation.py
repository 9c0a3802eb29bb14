"""What a photo at some pose would show of a complete map."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from uvkit.geometry import window
from uvkit.geometry.atlas import nearest_true
from uvkit.geometry.camera import orbit_camera, project
from uvkit.geometry.posing import posed
from uvkit.geometry.sampling import resize, sample
from uvkit.geometry.shading import interpolate, uv_to_texels
from uvkit.geometry.view import view_of
from uvkit.head_models import load_builtin
from uvkit.pipelines import Unwrapper
from uvkit.renderers import CPURenderer
from uvkit.structures import Fit, Photo

PICTURE_PX, _SPAN_M = 416, 0.3
_SHADING_PX = 64


@dataclass(frozen=True)
class Viewpoint:
    """A head that was photographed and then fitted, not quite rightly. Arrays are over the window, but for `texels`."""

    texels: np.ndarray  # (P, P, 2): the texel that each pixel of the photo shows
    pixels: np.ndarray  # (256, 256, 2): the pixel that the fit reads for each texel
    visibility: np.ndarray  # (256, 256)
    normals: np.ndarray  # (64, 64, 3), in the camera's frame

    def photograph(self, truth: np.ndarray, light: np.ndarray, blur_px: float) -> np.ndarray:
        """The partial window's colours, by way of a picture, which stretches what it sees at a glancing angle."""
        picture = sample(truth * resize(light, truth.shape), self.texels)
        return sample(cv2.GaussianBlur(picture, (0, 0), blur_px), self.pixels, order=cv2.INTER_CUBIC).clip(0, 1)


class Simulator:
    def __init__(self) -> None:
        self.head, self.renderer = load_builtin(), CPURenderer()
        self.unwrap = Unwrapper(self.head, self.renderer)

    def posed(self, identity: np.ndarray, expression: np.ndarray, pose_deg: np.ndarray, distance_m: float = 1.5) -> Fit:
        camera = orbit_camera(torch.from_numpy(pose_deg)[None], PICTURE_PX, _SPAN_M, distance_m)
        return posed(self.head, camera, torch.tensor(identity).float()[None], torch.tensor(expression).float()[None])

    def visibility(self, fit: Fit, usable: np.ndarray | None = None) -> np.ndarray:
        """Of the whole atlas, by the same z-buffer as for a real photo."""
        photo = Photo(np.zeros((PICTURE_PX, PICTURE_PX, 3), np.uint8), usable=usable)
        return self.unwrap(photo, fit, None, window.ATLAS_SIZE).visibility[0, 0].numpy()

    def viewpoint(self, rng: np.random.Generator, yaw_deg: float, misfit: float) -> Viewpoint:
        """A random head at this yaw. A `misfit` of 1 is about that of our fit: a millimetre."""
        head, layout = self.head, self.head.layout
        identity, expression = rng.normal(0, 0.8, len(head.identity_basis)), np.zeros(len(head.expression_names))
        for names in (("mouthSmileLeft", "mouthSmileRight", "mouthUpperUpLeft", "mouthUpperUpRight"), ("jawOpen",)):
            expression[[head.expression_names.index(name) for name in names]] = max(0, rng.uniform(-0.5, 0.4))
        pose, distance_m = np.array([yaw_deg, rng.normal(0, 11), 0]), rng.uniform(0.6, 2.5)
        true = self.posed(identity, expression, pose, distance_m)
        errors = rng.normal(0, 0.2 * misfit, len(identity)), rng.normal(0, 0.4 * misfit, 3)
        fitted = self.posed(identity + errors[0], expression, pose + errors[1], distance_m)
        taken = view_of(self.renderer, true.vertices[0].numpy(), layout.triangles, true.camera, (PICTURE_PX,) * 2)
        in_window = uv_to_texels(window.window_uv(torch.from_numpy(layout.uv)).numpy(), window.SIZE)
        texels = interpolate(taken.fragments, layout.uv_triangles, in_window)
        texels = texels.reshape(-1, 2)[nearest_true(taken.covered)]
        atlas = self.unwrap.atlas(window.ATLAS_SIZE)
        pixels = window.cut(atlas.spread(project(fitted.vertices, fitted.camera)[0, :, :2].numpy()))
        normals = window.cut(atlas.spread(taken.normals @ true.camera.R[0].numpy().T))
        visibility = window.cut(self.visibility(fitted, taken.covered))
        return Viewpoint(texels, pixels, visibility, resize(normals, (_SHADING_PX,) * 2))
