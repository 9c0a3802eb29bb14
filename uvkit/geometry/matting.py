"""Sharpen a network's coarse mask with the photo's own colours."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from uvkit.geometry import maps

_COARSE = 4  # local colours are estimated at this fraction of the resolution
_LEAST_CONTRAST = 15 / 255  # with less, colour says little, and a mistake hardly shows


def _emphasised(colours: Tensor) -> Tensor:
    """Shading changes brightness far more than hue, so hue counts for more."""
    return colours.sub(colours.sum(1, True), alpha=0.2)


def sharpen(pictures: Tensor, probability: Tensor, band_px: float) -> Tensor:
    """Each pixel's share of foreground, for pictures (B, 3, H, W) whose sides divide by 4.

    Within `band_px` of the mask's edge, that is where its colour lies between the colours on either side.
    """
    shape, band = [side // _COARSE for side in probability.shape[2:]], band_px / _COARSE
    inside, colours = maps.resize(probability, shape).gt_(0.5), _emphasised(maps.resize(pictures, shape))
    depth, clearance = (maps.distance(side, band + 2) for side in (inside, 1 - inside))

    def local(distance: Tensor) -> tuple[Tensor, Tensor]:
        weight = (distance - band / 3).clamp_(0, 1)
        sums = maps.blur(torch.cat([colours * weight, weight], 1), 0.6 * band)
        return sums[:, :3] / (sums[:, 3:] + 1e-9), sums[:, 3:]

    (near, near_weight), (far, far_weight) = local(depth), local(clearance)
    contrast = (far - near).square().sum(1, True)
    say = contrast / (contrast + _LEAST_CONTRAST**2) * maps.above(torch.minimum(near_weight, far_weight), 1e-3)
    say *= (band + 1 - depth - clearance).clamp_(0, 1)
    direction = (far - near) / (contrast + 1e-11)

    # The share is affine in a pixel's colour, with coefficients that each coarse cell has of its own.
    table = torch.cat([-_emphasised(direction), 1 + (near * direction).sum(1, True), say], 1)
    *slopes, share, say = interpolate(table, scale_factor=(1.0, float(_COARSE)))[:, :, :, None].split(1, 1)
    for slope, channel in zip(slopes, pictures.unflatten(2, (-1, _COARSE)).split(1, 1), strict=True):
        share = share.addcmul(slope, channel)
    return probability.unflatten(2, (-1, _COARSE)).lerp(share.clamp_(0, 1), say).flatten(2, 3)
