"""How much a generator may change the texels that the photo shows."""

import cv2
import numpy as np

from uvkit.geometry import crops, window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import project
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.poisson import membrane
from uvkit.geometry.sampling import resize, sample, shrink_weighted
from uvkit.structures import Fit

_COARSE, _HALF, _EVERY_OTHER = (64, 64), (128, 128), np.s_[::2, ::2]
_REPAINTED = (0.55, 0.38, window.KEPT[0], 0.05)  # visibilities below which detail may change, from the boldest choice
_REPAINTING_SHARE = 0.6  # of the allowed error; the rest is for light
_DEEPEST_SHADE = 0.8  # in the logarithm of brightness
_SETTLING = 0.008  # how fast filled skin comes out of the photo's shade


def face_pixels(atlas: Atlas, fit: Fit) -> np.ndarray:
    """For each texel of a half-size window, the photo's area that it covers within the hull of the landmarks."""
    to_square = crops.around(fit.landmarks_68[0].numpy(), 1.1, window.SIZE)
    hull = cv2.convexHull(crops.transform(to_square, fit.landmarks_68[0].numpy()).round().astype(np.int32))
    inside = cv2.fillConvexPoly(np.zeros((window.SIZE, window.SIZE), np.float32), hull, (1,))
    places = atlas.spread(crops.transform(to_square, project(fit.vertices, fit.camera)[0, :, :2].numpy()))
    places = resize(places[window.slices(atlas.size)], _HALF)
    down, across = np.gradient(places, axis=(0, 1))
    return sample(inside, places, 0) * np.abs(down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0])


class Fidelity:
    """The mean squared error, over the photo's `pixels`, that changes to the `mirrored` window may bring."""

    def __init__(self, mirrored: np.ndarray, partial: np.ndarray, pixels: np.ndarray, allowed_error: float) -> None:
        self.visibility = partial[..., 3]
        self.counted = np.nonzero(pixels * (self.visibility[_EVERY_OTHER] > 0))
        self.mirrored, self.photo = (maps[_EVERY_OTHER][self.counted][:, :3] for maps in (mirrored, partial))
        self.weight = pixels[self.counted] / (3 * allowed_error * pixels[self.counted].sum() + 1e-12)

    def _spent(self, change: np.ndarray) -> float:
        """The share of the allowed error, for a change at half size."""
        return float((self.weight @ (self.mirrored * np.exp(change[self.counted]) - self.photo) ** 2).sum())

    def limit(self, change: np.ndarray) -> np.ndarray:
        """As much of a change in the logarithm as is allowed. Texels that were seen well change only smoothly."""
        light, held = shrink_weighted(change, smoothstep(self.visibility, *window.KEPT), _COARSE)
        light = membrane(light, held)
        fine = change - resize(light, change.shape)
        for below in _REPAINTED:
            share = smoothstep(self.visibility, below + 0.2, below)[..., None]
            if self._spent(half := fine[_EVERY_OTHER] * share[_EVERY_OTHER]) < _REPAINTING_SHARE:
                break

        # The photo keeps its own shade down to a floor, which is as high as is allowed. A floor leaves no ring.
        strength, settling = np.abs(light).max(2, keepdims=True) + 1e-6, held + _SETTLING * (1 - held)

        def taken(floor: float) -> np.ndarray:
            withheld = light * np.minimum(1, floor / strength)
            return light - membrane(withheld * (held / settling)[..., None], settling)

        low, high = 0.0, _DEEPEST_SHADE
        for _ in range(5):
            middle = (low + high) / 2
            low, high = (low, middle) if self._spent(half + resize(taken(middle), _HALF)) <= 1 else (middle, high)
        return resize(taken(high), change.shape) + fine * share
