"""Taking the photo's light out of a texture."""

import cv2
import numpy as np

from uvkit.geometry.atlas import Atlas
from uvkit.geometry.device import as_arrays, as_maps
from uvkit.geometry.membrane import picture_membrane, settling_membrane
from uvkit.geometry.mesh import smoothstep, vertex_normals
from uvkit.geometry.regions import plain_skin
from uvkit.geometry.sampling import blur_weighted, resize
from uvkit.geometry.window import BLACK
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures import Observation

_SIZE = 192
_BLUR = 2.2  # texels of that size, or 4 mm: anything finer is the skin's own
_OUTLIER = 0.2  # in the logarithm of brightness
_HUE_SHARE = 0.6  # of the change in hue that goes with the shade
_MOST = 1.3


def _smoothed(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    mean, total = blur_weighted(values, weight, _BLUR, 1e-6)
    return picture_membrane(mean, smoothstep(total, 0.1, 0.6))


class Delighter:
    """Bare skin has about one colour, and both sides of a face the same. So what varies slowly is taken for light.

    Where a beard may grow, only what differs between the sides is, and the rest runs on from the skin around.
    """

    def __init__(self, head_model: HeadModel, renderer: Renderer) -> None:
        self.triangles, self.atlas = head_model.layout.triangles, Atlas(renderer, head_model.layout, _SIZE)
        self.skin_rows = head_model.skin_rows
        self.rows, regions = self.skin_rows(_SIZE), head_model.regions
        (x, y, z), marks = head_model.mean.numpy().T, head_model.mean[head_model.landmarks_68].numpy()
        brows = np.linalg.norm(head_model.mean.numpy()[:, None] - marks[17:27], axis=2).min(1)
        bare = smoothstep(brows, 0.008, 0.014) * plain_skin(head_model)
        beard = smoothstep(y - 0.25 * np.abs(x), marks[33, 1] + 0.002, marks[33, 1] - 0.006) * smoothstep(z, 0.01, 0.03)
        maps = self.atlas.spread(np.c_[bare, beard, regions["face"], regions["scalp"]])[: self.rows]
        self.bare, self.beard, self.face, self.scalp = maps.transpose(2, 0, 1)
        self.bare = cv2.erode(smoothstep(self.bare, 0.6, 0.9), np.ones((3, 3), np.uint8))

    def __call__(self, texture: np.ndarray, observation: Observation) -> np.ndarray:
        """An atlas (S, S, 3) in even light, with the tone of its well-lit skin."""
        partial, shape = observation.partial, (_SIZE, _SIZE)
        logs = np.log(resize(texture, shape)[: self.rows] + BLACK)
        seen = resize(partial.visibility[0, 0].numpy(), shape)[: self.rows]
        hair = 0 * seen if partial.hair is None else resize(partial.hair[0, 0].numpy(), shape)[: self.rows]
        bare = self.bare * smoothstep(np.maximum(hair, hair[:, ::-1] * (seen < 0.1)), 0.4, 0.1)
        clear = bare * (1 - self.beard)
        if len(lit := logs[clear * self.face * (seen + 0.1) > 0.3]) < 10:
            return texture
        low, high = np.quantile(lit[:, 1], [0.5, 0.8])
        tone = lit[(lit[:, 1] >= low) & (lit[:, 1] <= high)].mean(0)

        # What both sides share is first a quadratic in the normal, which tells a beard from the shade under a jaw.
        normals = self.atlas.spread(vertex_normals(observation.fit.vertices[0].numpy(), self.triangles))[: self.rows]
        x, y, z = normals.transpose(2, 0, 1)
        basis, weight = np.dstack([np.ones_like(x), y, z, y * z, x * x, y * y]), bare * (1 - 0.9 * self.beard)
        even, odd = (logs + logs[:, ::-1]) / 2 - tone, (logs - logs[:, ::-1]) / 2
        for _ in range(3):
            weighted = (basis * (weight * (self.face + 0.2))[..., None]).reshape(-1, 6).T
            model = basis @ np.linalg.solve(
                weighted @ basis.reshape(-1, 6) + 5 * np.eye(6, dtype=np.float32), weighted @ even.reshape(-1, 3)
            )
            weight = bare * (1 - 0.9 * self.beard) / (1 + ((even - model).mean(2) / _OUTLIER) ** 2)
        both = np.minimum(bare, bare[:, ::-1])
        light = model + _smoothed(even - model, both * (1 - self.beard) * (weight + 0.1).clip(0, 1))
        light = (
            light.mean(2, keepdims=True) + _HUE_SHARE * (light - light.mean(2, keepdims=True)) + _smoothed(odd, both)
        )
        # Hair keeps its colour, and near the skin follows it.
        skin = smoothstep(self.scalp, 0.8, 0.3) * smoothstep(hair, 0.7, 0.3)
        held = as_maps(light.clip(-_MOST, _MOST)).float(), as_maps(skin).float()
        light = as_arrays(settling_membrane(*held, 0.0, 0.05))[0]
        out, rows = texture.copy(), self.skin_rows(len(texture))
        out[:rows] = (out[:rows] + BLACK / 2) * resize(np.exp(-light), out[:rows].shape) - BLACK / 2
        return out
