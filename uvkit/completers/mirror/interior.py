"""Completing the eyeballs, the teeth and the mouth: the stock ones, tinted to match what was seen of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from uvkit.completers.mirror.paint import paint
from uvkit.geometry import maps
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.device import as_maps
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.regions import IRIS_M, from_iris
from uvkit.geometry.sampling import resize
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures.base import Structure

_GLINT_M = (0.0012, 0.0007)  # above the pupil, and its radius
_SQUARELY = 0.55  # the cornea bends the iris, so only this visibility shows its colour
_LEAST_SEEN = 0.08  # of a part, for its colour to be believed
_DIM_WHITE = 1.25  # with none seen, eye whites and teeth are this much brighter than the skin's red, and not too dark


@dataclass(frozen=True, eq=False)
class Interior(Structure):
    """The strip at the bottom of the atlas. Its parts are flat indices."""

    stock: Annotated[Tensor, "1 3 H W"]
    shares: Annotated[Tensor, "1 5 H W"]
    teeth: Annotated[Tensor, "1 1 H W"]
    white: Tensor
    right_iris: Tensor
    left_iris: Tensor
    enamel: Tensor

    @classmethod
    def of(cls, head_model: HeadModel, renderer: Renderer, shape: tuple[int, int]) -> "Interior":
        atlas, mean, regions = Atlas(renderer, head_model.layout, shape[1]), head_model.mean.numpy(), head_model.regions
        layers = atlas.spread(np.c_[mean, regions["eyes"], regions["teeth"]])[-shape[0] :]
        x, y = from_iris(layers[..., :3], mean[regions["eyes"] > 0.5]).transpose(2, 0, 1)
        eyes, teeth, radius, (height, width) = layers[..., 3] > 0.5, layers[..., 4] > 0.5, np.hypot(x, y), _GLINT_M
        glint = 0.9 * eyes * smoothstep(np.hypot(x, y - height), 1.3 * width, 0.3 * width)
        stock = resize(head_model.interior / np.float32(255), shape)
        iris = eyes * smoothstep(radius, 0.97 * IRIS_M, 0.8 * IRIS_M)
        enamel = teeth * smoothstep(stock[..., 1] / stock[..., 0], 0.6, 0.8)
        shares = np.dstack([eyes - iris, iris, enamel, glint, eyes]).astype(np.float32)
        core = np.flatnonzero(eyes & (radius > 0.4 * IRIS_M) & (radius < 0.8 * IRIS_M) & (y < 0.001))
        white = np.flatnonzero(eyes & (radius > 1.1 * IRIS_M) & (radius < 1.7 * IRIS_M) & (np.abs(y) < 0.003))
        left = core % shape[1] >= shape[1] / 2
        parts = white, core[~left], core[left], np.flatnonzero(teeth & (stock[..., 1] > 0.7))
        return cls(as_maps(stock), as_maps(shares), as_maps(teeth).float(), *map(torch.from_numpy, parts))

    def _gain(self, texture: Tensor, visibility: Tensor, part: Tensor, least: float, *ranks: float) -> Tensor:
        """The colour (B, 3) of a part's seen texels between two ranks of brightness, over the stock colour, or NaN."""
        colours, seen = texture.flatten(2)[..., part], visibility.flatten(2)[..., part].gt_(least)
        green = maps.only(colours[:, 1:2], seen)
        low, high = _ranked(green, *ranks).split(1, 2)
        typical = maps.only(colours, ((green >= low) & (green <= high)).float()).nanmean(2)
        return maps.only(typical, seen.mean(2).gt_(_LEAST_SEEN)) / self.stock.flatten(2)[..., part].mean(2)

    def eye_colours(self, texture: Tensor, visibility: Tensor) -> Tensor:
        """The gains (B, 2, 3) of the whites and of the irises; NaN unless both were seen."""
        white = self._gain(texture, visibility, self.white, _SQUARELY, 0.5, 0.85)
        iris = self._gain(texture, visibility, torch.cat([self.right_iris, self.left_iris]), _SQUARELY, 0.2, 0.65)
        return torch.stack([white + 0 * iris, iris + 0 * white], 1)

    def complete(
        self, texture: Tensor, visibility: Tensor, skin_colour: Tensor, likely_eyes: Tensor | None, out: Tensor
    ) -> None:
        """Fill `out`. `likely_eyes` stand in for `eye_colours` that a photo does not show."""
        eyes = self.eye_colours(texture, visibility)
        white, iris = (eyes if likely_eyes is None else torch.where(eyes.isnan(), likely_eyes, eyes)).unbind(1)
        least, most = skin_colour.flatten(1).aminmax(dim=1, keepdim=True)
        saturation = ((most - least) / 0.04).clamp(max=1)  # a grey photo gets a grey mouth
        light = (_DIM_WHITE * most).clamp(0.6, 0.9)
        # Lids and lips bleed into these, and they are never really red or dark.
        enamel = self._gain(texture, visibility, self.enamel, 0.15, 0.6, 0.9)
        white, enamel = (
            gain.lerp(gain.mean(1, True), 0.75).maximum(least * light)
            for gain, least in ((white, 0.75), (enamel, 1.05))
        )
        tints = torch.stack([white, iris, enamel], 1)
        tints = tints.mean(2, True).lerp(tints, saturation[..., None])

        # From the side, a millimetre of misfit smears an iris round the eyeball, so the photo may only shade the stock.
        best = [_ranked(visibility.flatten(2)[..., core], 0.9)[:, 0] for core in (self.right_iris, self.left_iris)]
        askance = smoothstep(torch.cat(best, 1).nan_to_num(), 0.65, 0.45)
        # Through lips that are all but shut, the photo shows lip, not teeth.
        kept, slit = smoothstep(visibility, 0.1, 0.3), (1 + visibility.shape[3] // 256,) * 2
        kept.lerp_(maps.dilate(maps.erode(kept, *slit), *slit), self.teeth)
        paint(self.stock, self.shares, tints, torch.cat([saturation, light, askance], 1), texture, kept, out)


def _ranked(values: Tensor, *ranks: float) -> Tensor:
    """The values (B, C, R) at ranks in [0, 1] among those (B, C, N) that are not NaN; NaN where none is."""
    last = (values.isfinite().sum(2, True) - 1).clamp(min=0)
    places = torch.cat([rank * last for rank in ranks], 2).round().long()
    return torch.nn.functional.pad(values, (0, 1), value=torch.nan).sort(2).values.gather(2, places)
