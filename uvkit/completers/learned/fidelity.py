"""How much a generator may change the texels that the photo shows."""

import numpy as np
import torch
from torch import Tensor

from uvkit.geometry import crops, maps, window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import project, warp_camera
from uvkit.geometry.membrane import membrane, settling_membrane
from uvkit.geometry.mesh import smoothstep
from uvkit.structures import Fit

_COARSE, _HALF = (64, 64), (128, 128)
_REPAINTED = (0.55, 0.38, window.KEPT[0], 0.05)  # visibilities below which detail may change, from the boldest choice
_REPAINTING_SHARE = (0.65, 0.45)  # of the allowed error; the rest is for light
_FLOORS = (0.08, 0.16, 0.26, 0.38, 0.55, 0.8)  # the depths of shade that are tried, in the logarithm of brightness
_SETTLING = 0.008  # how fast filled skin comes out of the photo's shade


def _halved(windows: Tensor) -> Tensor:
    return windows[..., ::2, ::2].contiguous()


def face_pixels(atlas: Atlas, fit: Fit) -> Tensor:
    """For each texel of half-size windows, the photo's area that it covers within the hull of the landmarks."""
    landmarks = fit.landmarks_68.numpy(force=True)
    to_squares = np.array([crops.around(points, 1.1, window.SIZE) for points in landmarks])
    corners = np.array(list(map(crops.transform, to_squares, landmarks)))
    inside = maps.hulls(corners, (window.SIZE, window.SIZE), fit.vertices.device)
    points = project(fit.vertices, warp_camera(fit.camera, torch.from_numpy(to_squares)))[..., :2]
    places = maps.resize(window.part(atlas.maps(points)), _HALF)
    down, across = torch.gradient(places.contiguous(), dim=(2, 3))
    area = (down[:, :1] * across[:, 1:] - down[:, 1:] * across[:, :1]).abs()
    return maps.sample(inside, places.movedim(1, 3)) * area


class Fidelity:
    """The mean squared error, over the photos' `pixels`, that changes to the `mirrored` windows may bring."""

    def __init__(self, mirrored: Tensor, partial: Tensor, pixels: Tensor, allowed_error: float) -> None:
        self.visibility, self.mirrored, self.photo = partial[:, 3:], _halved(mirrored), _halved(partial[:, :3])
        pixels = pixels * maps.above(_halved(self.visibility), 0)
        self.weight = pixels / (3 * allowed_error * maps.total(pixels) + 1e-12)

    def _spent(self, change: Tensor) -> Tensor:
        """The share (B, 1, 1, 1) of the allowed error, for a change at half size."""
        return change.exp().mul_(self.mirrored).sub_(self.photo).square_().mul_(self.weight).sum((1, 2, 3), True)

    def _repainted(self, fine: Tensor) -> Tensor:
        """The share of a change in detail that each texel takes."""
        share, left, half = torch.zeros_like(self.visibility), torch.ones_like(fine[:, :1, :1, :1]), _halved(fine)
        # Each choice fades into the next, so that rounding in a network cannot tip the whole face another way.
        for below in _REPAINTED:
            choice = smoothstep(self.visibility, below + 0.2, below)
            fits = 1 if below == _REPAINTED[-1] else smoothstep(self._spent(half * _halved(choice)), *_REPAINTING_SHARE)
            share, left = share.addcmul_(left * fits, choice), left * (1 - fits)
            if not left.any():
                break
        return share

    def limit(self, change: Tensor) -> Tensor:
        """As much of a change in the logarithm as is allowed. Texels that were seen well change only smoothly."""
        light, held = maps.pooled(change, smoothstep(self.visibility, *window.KEPT), _COARSE)
        light = membrane(light, held)
        fine = change - maps.resize(light, change.shape[2:])
        fine *= self._repainted(fine)

        # The photo keeps its own shade down to a floor, which is as high as is allowed. A floor leaves no ring.
        strength, count = light.abs().amax(1, True) + 1e-6, len(_FLOORS)
        shades = torch.cat([light * (floor / strength).clamp(max=1) for floor in _FLOORS], 1)
        shades = settling_membrane(shades, held, 0.0, _SETTLING).unflatten(1, (count, 3))
        taken, half = [light, *(light[:, None] - shades).unbind(1)], _halved(fine)
        excess = torch.stack([self._spent(maps.resize(each, _HALF).add_(half)) - 1 for each in taken]).cummin(0).values
        # From floor to floor, as far as the line between their excesses stays above 0.
        over, under = excess[:-1].clamp(min=0), -excess[1:].clamp(max=0)
        for lower, share in zip(taken[1:], over / (over + under + 1e-12), strict=True):
            light = light.lerp(lower, share)
        return maps.resize(light, change.shape[2:]).add_(fine)
