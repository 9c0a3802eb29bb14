"""Completing the skin chart: face, ears, scalp and neck."""

from functools import lru_cache

import cv2
import numpy as np

from uvkit.completers.mirror.compose import KEPT, compose
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.poisson import coarsened, membrane, settling_membrane
from uvkit.geometry.sampling import resize, shrink_weighted
from uvkit.geometry.window import BLACK

_GLANCING = (0.45, 0.15)  # between these, skin that neither side saw better is ever more relit
_SETTLING = 0.004  # how fast a fill forgets its border, which is often in shadow, for the typical colour
_SEAM_SHARE = 1 / 32
# Octaves of noise: cells down and across the chart, and weight.
_PORES = (((400, 460), 1.0), ((130, 150), 0.7), ((40, 46), 0.4))
_STRANDS = (((16, 90), 0.6), ((40, 400), 1.0), ((220, 512), 0.5))


def _typical(colours: np.ndarray, weight: np.ndarray, default: np.ndarray) -> np.ndarray:
    """The median of the colours whose weight is among the high ones."""
    weight = 4 * weight[::2, ::2]
    return np.median(colours[::2, ::2][weight >= weight.max() / 2], 0) if weight.sum() > 1 else default


def _spread_coarsely(
    values: np.ndarray, weight: np.ndarray, typical: np.ndarray | float, settling: float
) -> np.ndarray:
    """`settling_membrane` at half size, for a field whose border hardly shows."""
    return resize(settling_membrane(*coarsened(values, weight), typical, 4 * settling), weight.shape)


def _rim_lift(colours: np.ndarray, quality: np.ndarray, bare: np.ndarray) -> np.ndarray:
    """Gains that give the rim of the seen skin the colour of the skin inside it.

    Skin darkens, and reflects the room, as it turns away. From another side that would be a ring round the face.
    """
    best = cv2.morphologyEx(np.maximum(quality, quality[:, ::-1]), cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))
    rim, logs = smoothstep(best, *_GLANCING), np.log(colours + BLACK)
    inside = bare * smoothstep(best, 0.4, 0.55)
    if inside.sum() < 1:
        return np.ones_like(colours)
    difference = (membrane(logs, inside) - logs).clip(-0.7, 0.7) * bare[..., None]
    weight = cv2.GaussianBlur(bare, (0, 0), 1.5)[..., None]
    return np.exp(rim[..., None] * cv2.GaussianBlur(difference, (0, 0), 1.5) / (weight + 0.02))


def _close_seam(chart: np.ndarray) -> None:
    """The chart's sides and top are the cut down the back of the head, where each texel meets its twin."""
    band = max(2, round(chart.shape[1] * _SEAM_SHARE))
    share = np.linspace(0.5, 0, band, dtype=np.float32)[:, None]
    step = share * (chart[:, : -band - 1 : -1] - chart[:, :band])
    chart[:, :band] += step
    chart[:, : -band - 1 : -1] -= step
    chart[:band] += share[..., None] * (chart[:band, ::-1] - chart[:band])


@lru_cache(1)
def _grains(seed: int, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """Noise of about unit spread like pores, and like strands down the chart."""
    rng = np.random.default_rng(seed)
    return tuple(
        np.add.reduce([weight * resize(rng.standard_normal(cells, np.float32), shape) for cells, weight in octaves])
        for octaves in (_PORES, _STRANDS)
    )


def complete_skin(
    texture: np.ndarray,
    visibility: np.ndarray,
    hair: np.ndarray,
    regions: dict[str, np.ndarray],
    seed: int,
    relight_rim: bool,
    out: np.ndarray,
) -> np.ndarray:
    """Fill `out` (H, W, 3), and return the typical skin colour. `regions` are coarse maps of the chart."""
    scalp, coarse = regions["scalp"], regions["scalp"].shape
    seen = cv2.threshold(visibility, KEPT[0], 1, cv2.THRESH_BINARY)[1]
    colours, cover = shrink_weighted(texture, seen, coarse)
    hair = shrink_weighted(hair[..., None], seen, coarse)[0]
    quality = resize(visibility, coarse)
    # The rim of what was seen is the least sure, so the hand-over is spread inside it. Lids and lips end sharply.
    sharp = cv2.dilate(np.maximum(regions["lids"], regions["lips"]), np.ones((7, 7), np.uint8)) > 0.3
    soft = cv2.GaussianBlur(cv2.erode(np.where(sharp, 1, quality), np.ones((3, 3), np.uint8)), (0, 0), 1.5)
    soft -= 0.08 * (1 - regions["middle"])  # a streaked cheek is worse than a plain one; a streaked lip is not
    known = smoothstep(np.minimum(quality, soft), *KEPT) * smoothstep(cover, 0.5, 1)

    if relight_rim:
        lift = _rim_lift(colours, quality, cover * smoothstep(hair[..., 0], 0.6, 0.3) * ~sharp)
        texture, colours = texture * resize(lift, visibility.shape), colours * lift

    # The twin's gradients with this side's light: a membrane over the ratio of the two, where both show the same thing.
    logs = np.log(colours + BLACK)
    alike = known * known[:, ::-1] * smoothstep(np.abs(hair - hair[:, ::-1])[..., 0], 0.4, 0.1) * ~sharp
    # Skin seen at a glancing angle reflects the room, so it counts for less, and its hue least.
    alike *= 0.15 + smoothstep(np.minimum(quality, quality[:, ::-1]), 0.3, 0.6)
    ratio = (logs - logs[:, ::-1]).clip(-1.5, 1.5) @ (0.55 * np.eye(3, dtype=np.float32) + 0.15)
    gain = np.exp(_spread_coarsely(ratio, 0.5 * alike, 0.0, _SETTLING / 8))
    borrowed = known[:, ::-1] * (1 - known)
    share = (borrowed / np.maximum(known + borrowed, 1e-6))[..., None]
    colours = colours + share * ((colours[:, ::-1] + BLACK) * gain - BLACK - colours)
    hair, known = hair + share * (hair[:, ::-1] - hair), known + borrowed

    # Where neither side was seen, skin and hair are spread apart, and meet at the usual hairline.
    bare, haired = known * smoothstep(hair[..., 0], 0.4, 0.1), known * smoothstep(hair[..., 0], 0.6, 0.9)
    skin_colour = _typical(
        colours, bare * regions["face"] * ~sharp, _typical(colours, known, np.full(3, 0.5, np.float32))
    )
    hair_colour = _typical(colours, haired, skin_colour)
    hairiness = smoothstep((haired * scalp).sum() / ((known * scalp**4).sum() + 1), 0.05, 0.3)
    hair = smoothstep(settling_membrane(hair, known, (scalp * hairiness)[..., None], _SETTLING), 0.2, 0.8)
    hair *= smoothstep(regions["ears"], 0.7, 0.3)[..., None]
    settling, across = _SETTLING * (1 - regions["middle"]), 0.5 + 0.48 * regions["muzzle"]
    distance = cv2.distanceTransform((known < 0.5).view(np.uint8), cv2.DIST_L2, 3)
    shade = 1 + (regions["shade"] - 1) * smoothstep(distance, 0, 3)
    fill = settling_membrane(colours, bare, skin_colour, settling, across) * shade[..., None]
    fill += hair * (_spread_coarsely(colours, haired, hair_colour, _SETTLING) - fill)
    fill += known[..., None] * (colours - fill)

    # Filled parts get the grain of the seen ones, or they would look like plastic.
    green, side = cv2.extractChannel(texture[::2], 1), len(texture) // 100 + 2
    detail = resize(cv2.absdiff(green, cv2.blur(green, (side, side // 2))), coarse)
    roughness = (detail / (colours[..., 1] + BLACK))[..., None]
    strengths = [
        min(1.3 * _typical(roughness, part * (cover > 0.99), np.zeros(1, np.float32)).item(), limit) * where[..., 0]
        for part, where, limit in ((bare, 1 - hair, 0.025), (haired, hair, 0.1))
    ]
    compose(
        np.ascontiguousarray(texture), visibility, fill, gain, soft, strengths, _grains(seed, visibility.shape), out
    )
    _close_seam(out)
    return skin_colour
