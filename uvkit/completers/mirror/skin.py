"""Completing the skin chart: face, ears, scalp and neck."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from uvkit.completers.mirror.compose import KEPT, compose
from uvkit.geometry import maps
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.device import as_maps, resident
from uvkit.geometry.membrane import firmer, membrane, settling_membrane
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.geometry.window import BLACK, to_logs
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures.base import Structure

_COARSE_SIZE = 256  # smooth fields are solved at this size of atlas, whatever the texture's
_GLANCING = (0.45, 0.15)  # between these, skin that neither side saw better is ever more relit
_SETTLING = 0.004  # how fast a fill forgets its border, which is often in shadow, for the typical colour
_SEAM_SHARE = 1 / 32
# Octaves of noise: cells down and across the chart, and weight.
_PORES = (((400, 460), 1.0), ((130, 150), 0.7), ((40, 46), 0.4))
_STRANDS = (((16, 90), 0.6), ((40, 400), 1.0), ((220, 512), 0.5))


Coarse = Annotated[Tensor, "1 1 H W"]


@dataclass(frozen=True, eq=False)
class Chart(Structure):
    """Coarse maps of what lies where on the skin."""

    scalp: Coarse
    face: Coarse
    hairless: Coarse  # the ears
    sharp: Coarse  # a mask of the lids and the lips, which end sharply
    middle: Coarse  # what a profile hides
    across: Coarse  # the share of smoothing that runs along the rows
    shade: Coarse
    temples: Coarse  # the sides and the back of the scalp, which keep their hair when the crown is bald

    @classmethod
    def of(cls, head_model: HeadModel, renderer: Renderer) -> "Chart":
        atlas, rows = Atlas(renderer, head_model.layout, _COARSE_SIZE), head_model.skin_rows(_COARSE_SIZE)
        regions = {name: as_maps(atlas.spread(values)[:rows]) for name, values in head_model.regions.items()}
        x, y, z = as_maps(atlas.spread(head_model.mean.numpy())[:rows]).contiguous().split(1, 1)
        middle = smoothstep(x.abs(), 0.03, 0.02) * (z > 0.06)
        brow, nose_tip = head_model.mean[head_model.landmarks_68[[19, 30]], 1].tolist()
        return cls(
            scalp=regions["scalp"],
            face=regions["face"],
            hairless=smoothstep(regions["ears"], 0.3, 0.7),
            sharp=maps.above(maps.dilate(torch.maximum(regions["lids"], regions["lips"]), 7, 7), 0.3),
            middle=middle,
            # From the nose down, the features run straight across the middle.
            across=0.5 + 0.48 * middle * smoothstep(y, nose_tip + 0.02, nose_tip),
            # The material is unlit, so an ear in flat colour would vanish against the head.
            shade=0.75 * (1 - regions["open_to_light"]) * smoothstep(x.abs(), 0.055, 0.065),
            temples=regions["scalp"] * smoothstep(y, brow + 0.07, brow + 0.015),
        )


def _typical(colours: Tensor, weight: Tensor, default: Tensor | float) -> Tensor:
    """The median (B, C, 1, 1) of the colours whose weight is among the high ones."""
    colours, weight = colours[..., ::2, ::2], weight[..., ::2, ::2].contiguous()
    median = maps.median(colours, maps.above(weight, weight.amax((2, 3), True) / 2))
    return torch.where(maps.total(weight) > 0.25, median, default)


def _spread_coarsely(values: Tensor, weight: Tensor, typical: Tensor | float, settling: float) -> Tensor:
    """`settling_membrane` at half size, for a field whose border hardly shows."""
    coarse, held = maps.pooled(values, weight, [side // 2 for side in weight.shape[2:]])
    return maps.resize(settling_membrane(coarse, firmer(held) * held, typical, 4 * settling), weight.shape[2:])


def _rim_lift(colours: Tensor, quality: Tensor, bare: Tensor) -> Tensor:
    """Gains that give the rim of the seen skin the colour of the skin inside it.

    Skin darkens, and reflects the room, as it turns away. From another side that would be a ring round the face.
    """
    best = maps.erode(maps.dilate(torch.maximum(quality, quality.flip(3)), 13, 13), 13, 13)
    inside, logs = bare * smoothstep(best, 0.4, 0.55), to_logs(colours)
    rim = smoothstep(best, *_GLANCING) * maps.above(maps.total(inside), 1)
    difference = (membrane(logs, inside) - logs).clamp(-0.7, 0.7) * bare
    return (maps.blur(difference, 1.5) * (rim / (maps.blur(bare, 1.5) + 0.02))).exp()


def _twin_gain(colours: Tensor, known: Tensor, hair: Tensor, quality: Tensor) -> Tensor:
    """What gives a twin this side's light: a membrane over the ratio of the two, where both show the same thing."""
    logs, alike = to_logs(colours), known * known.flip(3) * smoothstep((hair - hair.flip(3)).abs(), 0.4, 0.1)
    # Skin seen at a glancing angle reflects the room, so it counts for less, and its hue least.
    alike *= 0.15 + smoothstep(torch.minimum(quality, quality.flip(3)), 0.3, 0.6)
    ratio = (logs - logs.flip(3)).clamp_(-1.5, 1.5)
    return _spread_coarsely((0.15 * ratio.sum(1, True)).add(ratio, alpha=0.55), 0.5 * alike, 0.0, _SETTLING / 8).exp_()


def _hairy(part: Tensor, haired: Tensor, known: Tensor) -> Tensor:
    """A part of the scalp, as far as what was seen of it has hair."""
    return part * smoothstep(maps.total(haired * part) / (maps.total(known * part.square().square()) + 1), 0.05, 0.3)


def _close_seam(chart: Tensor) -> None:
    """The chart's sides and top are the cut down the back of the head, where each texel meets its twin."""
    band = max(2, round(chart.shape[3] * _SEAM_SHARE))
    share = torch.linspace(0.5, 0, band, device=chart.device)
    left, right, top = chart[..., :band], chart[..., -band:], chart[:, :, :band]
    step = (right.contiguous().flip(3) - left.contiguous()).mul_(share)
    left.add_(step.contiguous(memory_format=torch.channels_last))
    right.sub_(step.flip(3).contiguous(memory_format=torch.channels_last))
    top.lerp_(top.flip(3), share[:, None])


@lru_cache(1)
def _grains(seed: int, shape: tuple[int, ...]) -> Tensor:
    """Noise (1, 2, H, W) of about unit spread like pores, and like strands down the chart."""
    rng = np.random.default_rng(seed)
    planes = [
        np.add.reduce([weight * resize(rng.standard_normal(cells, np.float32), shape) for cells, weight in octaves])
        for octaves in (_PORES, _STRANDS)
    ]
    return torch.from_numpy(np.array([planes]))


def _roughness(texture: Tensor, colours: Tensor) -> Tensor:
    """The share of each coarse texel's brightness that is fine detail."""
    green, side = texture[:, 1:2, ::2].contiguous(), texture.shape[2] // 100 + 2
    detail = maps.resize((green - maps.box(green, side // 2, side)).abs_(), colours.shape[2:])
    return detail / (colours[:, 1:2] + BLACK)


def complete_skin(
    texture: Tensor, visibility: Tensor, hair: Tensor, chart: Chart, seed: int, relight_rim: bool, out: Tensor
) -> Tensor:
    """Fill `out` (B, 3, H, W), and return the typical skin colours (B, 3, 1, 1)."""
    coarse, smooth = chart.scalp.shape[2:], 1 - chart.sharp
    seen = maps.above(visibility, KEPT[0])
    (colours, cover), (hair, _) = maps.pooled(texture, seen, coarse), maps.pooled(hair, seen, coarse)
    quality = maps.resize(visibility, coarse)
    # The rim of what was seen is the least sure, so the hand-over is spread inside it.
    soft = maps.blur(maps.erode(torch.maximum(quality, chart.sharp), 3, 3), 1.5)
    soft -= 0.08 * (1 - chart.middle)  # a streaked cheek is worse than a plain one; a streaked lip is not
    known = smoothstep(torch.minimum(quality, soft), *KEPT) * smoothstep(cover, 0.5, 1)

    if relight_rim:
        lift = _rim_lift(colours, quality, cover * smoothstep(hair, 0.6, 0.3) * smooth)
        colours, lift = colours * lift, lift.contiguous(memory_format=torch.channels_last)
        texture = texture * maps.resize(lift, texture.shape[2:])

    gain, borrowed = _twin_gain(colours, known * smooth, hair, quality), known.flip(3) * (1 - known)
    share = borrowed / (known + borrowed).clamp(min=1e-6)
    colours = colours.lerp(colours.flip(3).add_(BLACK).mul_(gain).sub_(BLACK), share)
    hair, known = hair.lerp(hair.flip(3), share), known + borrowed

    # Where neither side was seen, skin and hair are spread apart, and meet at the usual hairline.
    bare, haired = known * smoothstep(hair, 0.4, 0.1), known * smoothstep(hair, 0.6, 0.9)
    cheeks = bare * chart.face * smooth
    skin_colour = _typical(colours, cheeks.lerp(known, maps.below(maps.total(cheeks), 2)), 0.5)
    likely = torch.maximum(*(_hairy(part, haired, known) for part in (chart.scalp, chart.temples)))
    hair = smoothstep(settling_membrane(hair, known, likely, _SETTLING), 0.2, 0.8) * (1 - chart.hairless)
    shade = 1 - chart.shade * smoothstep(maps.distance(maps.below(known, 0.5), 3), 0, 3)
    fill = settling_membrane(colours, bare, skin_colour, _SETTLING * (1 - chart.middle), chart.across) * shade
    fill.lerp_(_spread_coarsely(colours, haired, _typical(colours, haired, skin_colour), _SETTLING), hair)
    fill.lerp_(colours, known)

    # Filled parts get the grain of the seen ones, or they would look like plastic.
    roughness, whole = _roughness(texture, colours), maps.above(cover, 0.99)
    strengths = [
        (1.3 * _typical(roughness, part * whole, 0.0)).clamp(max=limit) * where
        for part, where, limit in ((bare, 1 - hair, 0.025), (haired, hair, 0.1))
    ]
    grains = resident(_grains(seed, texture.shape[2:]), texture.device)
    compose(texture, visibility, torch.cat([fill, gain, soft, *strengths], 1), grains, out)
    _close_seam(out)
    return skin_colour
