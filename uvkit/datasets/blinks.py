"""Shut eyes, painted on photos of open ones: the photos have almost none."""

import cv2
import numpy as np

from uvkit.datasets.scenery import blend
from uvkit.geometry.sampling import sample

EYES = {"eyeBlinkRight": np.s_[36:42], "eyeBlinkLeft": np.s_[42:48]}  # iBUG: a corner, two above, a corner, two below
_BITS = 4


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**_BITS).astype(np.int32)


def paint_shut(
    rng: np.random.Generator, picture: np.ndarray, opened: np.ndarray, shut: np.ndarray, px_per_mm: float
) -> np.ndarray:
    """8-bit RGB with a lid over one eye, given the eye's six points before and after."""
    down = opened[4:].mean(0) - opened[1:3].mean(0)
    down *= px_per_mm / (np.linalg.norm(down) + 1e-3)
    around = np.r_[opened[1:3] - 4.5 * down, opened[4:] + 5 * down]
    tone = np.median(sample(picture, around), 0) * rng.uniform(0.8, 1.15)
    cover = opened + np.array([0, -1, -1, 0, 0.3, 0.3])[:, None] * down
    alpha = cv2.fillPoly(np.zeros(picture.shape[:2], np.uint8), [_fixed(cover)], 255, cv2.LINE_AA, _BITS)
    cv2.polylines(alpha, [_fixed(cover)], True, 255, round(rng.uniform(2, 4) * px_per_mm) + 1, cv2.LINE_AA, _BITS)
    lid = np.full_like(picture, tone.clip(0, 255))
    for line, shade, width_mm in (
        (cover[:4] - down, rng.uniform(0.6, 1), 1.5),
        (shut[:4], rng.uniform(0.1, 0.7), rng.uniform(0.7, 2.5)),
    ):
        cv2.polylines(
            lid, [_fixed(line)], False, (tone * shade).tolist(), max(1, round(width_mm * px_per_mm)), cv2.LINE_AA, _BITS
        )
    return blend(picture, cv2.blur(lid, (2, 2)), cv2.blur(alpha, (3, 3)) / np.float32(255))
