"""What real photos have and studio ones lack: clothes, hats, glasses, hands and other things in the way.

Each function returns colours and an alpha (S, S) to lay over a head. Points begin with the 68 of iBUG.
"""

import cv2
import numpy as np

from uvkit.datasets.posed import PosedHead
from uvkit.datasets.scenery import Scenery, smooth_noise

Layer = tuple[np.ndarray, np.ndarray]


def _beyond(head: PosedHead, rng: np.random.Generator, at: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Alpha for all that lies past a wavy line through `at`."""
    size = len(head.picture)
    direction = direction / np.linalg.norm(direction) + rng.normal(0, 0.15, 2)
    steps = np.arange(size, dtype=np.float32)
    distance = (steps - at[0]) * direction[0] + ((steps - at[1]) * direction[1])[:, None]
    return (distance + 3 * smooth_noise(rng, size, 4)[..., 0]).clip(0, 1).astype(np.float32)


def _down(head: PosedHead) -> np.ndarray:
    return head.points[8] - head.points[27]


def _cloth(rng: np.random.Generator, scenery: Scenery, size: int) -> np.ndarray:
    return cv2.convertScaleAbs(scenery.background(rng, size), alpha=rng.uniform(0.15, 1))


def clothes(rng: np.random.Generator, head: PosedHead, scenery: Scenery) -> Layer:
    """A collar and shoulders, behind the face."""
    size, down = len(head.picture), _down(head)
    neck = (head.points[2] + head.points[14]) / 2
    alpha = _beyond(head, rng, neck + down * rng.uniform(0.3, 0.9), down)
    body = np.zeros((size, size), np.uint8)
    axes = np.linalg.norm(down) * np.array([rng.uniform(1, 2), 1.3])
    cv2.ellipse(body, (neck + 1.85 * down, 2 * axes, np.degrees(np.arctan2(-down[0], down[1]))), 255, -1)
    body = np.maximum(body, cv2.dilate(head.layers[..., 0], np.ones((5, 5), np.uint8)))
    cv2.fillConvexPoly(body, cv2.convexHull((head.points[:68] + 0.04 * down).astype(np.int32)), 0)
    return _cloth(rng, scenery, size), alpha * cv2.blur(body, (2, 2)) / 255


def hat(rng: np.random.Generator, head: PosedHead, scenery: Scenery) -> Layer:
    down, spread = _down(head), int(rng.integers(1, 7)) * 2 + 1
    alpha = _beyond(head, rng, head.points[27] - down * rng.uniform(0.2, 0.5), -down)
    crown = cv2.dilate(head.layers[..., 3], np.ones((spread, spread), np.uint8))
    alpha *= crown / np.float32(255)
    if rng.random() < 0.5:  # a peak, which may hide the brows
        forward = head.points[27] - (head.points[0] + head.points[16]) / 2
        centre = head.points[27] - down * rng.uniform(0.15, 0.4) + forward * rng.uniform(-0.2, 0.4)
        axes = np.linalg.norm(down) * rng.uniform([1.3, 0.15], [2.2, 0.45])
        tilt_deg = np.degrees(np.arctan2(-down[0], down[1])) + rng.normal(0, 8)
        peak = cv2.ellipse(np.zeros_like(alpha), (centre.tolist(), axes.tolist(), tilt_deg), 1, -1)
        alpha = np.maximum(alpha, cv2.blur(peak, (2, 2)))
    return _cloth(rng, scenery, len(alpha)), alpha


def glasses(rng: np.random.Generator, head: PosedHead, scenery: Scenery) -> Layer:
    size, points, down = len(head.picture), head.points, _down(head)
    across, forward = points[45] - points[36], points[27] - (points[0] + points[16]) / 2
    turn = np.linspace(0, 2 * np.pi, 16)[:, None]
    corner = rng.uniform(0.5, 1)
    x, y = (np.sign(wave) * np.abs(wave) ** corner for wave in (np.cos(turn), np.sin(turn)))
    outline, thickness = x * 0.3 * across + y * rng.uniform(0.11, 0.19) * down, int(rng.integers(1, 3))
    alpha, tint = np.zeros((size, size), np.uint8), int(rng.choice([20, 50, 230]))
    lenses = [points[eye].mean(0) + 0.2 * forward + 0.03 * down + outline for eye in (np.s_[36:42], np.s_[42:48])]
    lines = [*lenses, np.array([lenses[0][0], lenses[1][8]])]
    if across[0] * forward[0] > 0:
        lines.append(np.array([lenses[0][8], points[0] - 0.2 * forward]))
    else:
        lines.append(np.array([lenses[1][0], points[16] - 0.2 * forward]))
    for lens in lenses:
        cv2.fillConvexPoly(alpha, lens.astype(np.int32), tint, cv2.LINE_AA)
    cv2.polylines(alpha, [line.astype(np.int32) for line in lines], False, 255, thickness, cv2.LINE_AA)
    return np.full((size, size, 3), rng.uniform(0, 1, 3) * rng.choice([30, 120]), np.uint8), alpha / np.float32(255)


def hand(rng: np.random.Generator, head: PosedHead, scenery: Scenery) -> Layer:
    """Fingers and a palm in the head's own skin colour, reaching for the lower face."""
    size, millimetre = len(head.picture), 1 / head.mm_per_px
    tip, down = head.points[rng.choice([3, 5, 8, 11, 13, 48, 54, 57])], _down(head)
    angle = np.arctan2(down[1], down[0]) + rng.normal(0, 0.8)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    height = np.zeros((size, size), np.float32)
    limbs = [(tip + millimetre * 110 * along, tip + millimetre * 300 * along, 75.0)]
    for finger in np.arange(rng.integers(2, 5)) - 1.5:
        base = tip + millimetre * (90 * along + 18 * finger * across)
        limbs.append(
            (base, tip + millimetre * (rng.uniform(-20, 20) * along + rng.uniform(18, 26) * finger * across), 18.0)
        )
    for start, end, width in limbs:
        limb = cv2.line(
            np.zeros((size, size), np.uint8), start.astype(int), end.astype(int), 1, max(2, round(width * millimetre))
        )
        height = np.maximum(height, cv2.distanceTransform(limb, cv2.DIST_L2, 3))
    tone = np.array(cv2.mean(head.picture, (head.layers[..., 0] > 128).view(np.uint8))[:3]) * rng.uniform(0.85, 1.3)
    shade = (0.55 + 0.45 * np.sqrt((height / (7 * millimetre)).clip(0, 1)))[..., None] + 0.04 * smooth_noise(
        rng, size, 20
    )
    return (tone * shade).clip(0, 255).astype(np.uint8), cv2.blur(height.clip(0, 1), (2, 2))


def thing(rng: np.random.Generator, head: PosedHead, scenery: Scenery) -> Layer:
    at = head.points[rng.integers(len(head.points))] + rng.normal(0, 15 / head.mm_per_px, 2)
    return scenery.cut_out(rng, len(head.picture), at, rng.uniform(50, 160) / head.mm_per_px)
