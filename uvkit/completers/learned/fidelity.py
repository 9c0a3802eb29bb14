"""How much a generator may change the texels that the photo shows."""

from functools import cache

import cv2
import numpy as np

from uvkit.geometry import crops, window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import project
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.poisson import membrane, settling_membrane
from uvkit.geometry.sampling import resize, sample, shrink_weighted
from uvkit.structures import Fit

_COARSE, _HALF, _EVERY_OTHER = (64, 64), (128, 128), np.s_[::2, ::2]
_REPAINTED = (0.55, 0.38, window.KEPT[0], 0.05)  # visibilities below which detail may change, from the boldest choice
_REPAINTING_SHARE = (0.65, 0.45)  # of the allowed error; the rest is for light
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
        self.counted = np.flatnonzero(pixels * (self.visibility[_EVERY_OTHER] > 0))
        self.mirrored, self.photo = (self._counted(maps[_EVERY_OTHER][..., :3]) for maps in (mirrored, partial))
        self.weight = pixels.take(self.counted) / (3 * allowed_error * pixels.take(self.counted).sum() + 1e-12)

    def _counted(self, colours: np.ndarray) -> np.ndarray:
        return colours.reshape(-1, 3).take(self.counted, 0)

    def _spent(self, change: np.ndarray) -> float:
        """The share of the allowed error, for a change at half size."""
        return float((self.weight @ (self.mirrored * np.exp(self._counted(change)) - self.photo) ** 2).sum())

    def limit(self, change: np.ndarray) -> np.ndarray:
        """As much of a change in the logarithm as is allowed. Texels that were seen well change only smoothly."""
        light, held = shrink_weighted(change, smoothstep(self.visibility, *window.KEPT), _COARSE)
        light = membrane(light, held)
        fine = change - resize(light, change.shape)
        # Each choice fades into the next, so that rounding in a network cannot tip the whole face another way.
        share, left, half = np.zeros_like(fine[..., :1]), 1.0, fine[_EVERY_OTHER].copy()
        for below in _REPAINTED:
            choice = smoothstep(self.visibility, below + 0.2, below)[..., None]
            spent = self._spent(half * choice[_EVERY_OTHER]) * (below != _REPAINTED[-1])
            part = left * float(smoothstep(np.array(spent), *_REPAINTING_SHARE))
            share, left = share + part * choice, left - part
            if left <= 0:
                break
        half *= share[_EVERY_OTHER]

        # The photo keeps its own shade down to a floor, which is as high as is allowed. A floor leaves no ring.
        strength = np.abs(light).max(2, keepdims=True) + 1e-6

        def taken(floor: float) -> np.ndarray:
            return light - settling_membrane(light * np.minimum(1, floor / strength), held, 0.0, _SETTLING)

        @cache
        def excess(floor: float) -> float:
            return self._spent(half + resize(taken(floor), _HALF)) - 1

        low, high = 0.0, _DEEPEST_SHADE
        for _ in range(4):
            middle = (low + high) / 2
            low, high = (low, middle) if excess(middle) <= 0 else (middle, high)
        if excess(low) <= 0 or excess(high) > 0:
            floor = low if excess(low) <= 0 else high
        else:
            floor = low + (high - low) * excess(low) / (excess(low) - excess(high))
        return resize(taken(floor), change.shape) + fine * share
