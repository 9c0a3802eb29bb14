"""OSTeC's rules on maps of scores: the cosine at which a view faces each texel, and -1 where it does not see it.

A stack (N, H, W) holds the photo's scores first, and then each view's in order.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from uvkit.geometry.sampling import blur_weighted, resize, shrink_weighted


def dominant(scores: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """For each texel, the number of the view with the highest weighted score. Ties go to the earliest."""
    weighted = np.where(scores > 0, scores * np.array(weights, np.float32)[:, None, None], -1)
    return weighted.clip(-1, 1).argmax(0)


def known_to(view: int, scores: np.ndarray, owners: np.ndarray, least_score: float) -> np.ndarray:
    """The texels that bind a view's projection: those that the photo saw well enough, and those of earlier views."""
    seen = (scores[0] > least_score) & (2 * scores[0] > scores[view])
    return seen | ((owners > 0) & (owners < view))


def match_colours(colours: np.ndarray, reference: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Colours (H, W, 3) with each channel's mean and deviation made the reference's, as measured on some texels."""
    if where.sum() < 16:
        return colours
    ours, theirs = colours[where], reference[where]
    gain = ((theirs.std(0) + 1e-3) / (ours.std(0) + 1e-3)).clip(0.7, 1.4)
    return (colours - ours.mean(0)) * gain + theirs.mean(0)


def colour_cast(change: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The slow changes of hue, and the slowest of brightness. A short projection gets those wrong."""
    coarse, weight = shrink_weighted(change, face, (64, 64))
    hue, brightness = (blur_weighted(coarse, weight, sigma)[0] for sigma in (1.5, 6))
    return resize(hue + (brightness - hue).mean(2, keepdims=True), change.shape)


def stitch(textures: Sequence[np.ndarray], scores: np.ndarray, weights: Sequence[float], sigma: float) -> np.ndarray:
    """Each texel from its dominant view, with the borders blurred. A view gives nothing where it does not see."""
    owners = dominant(scores, weights)
    shares = [cv2.GaussianBlur(np.float32(1) * (owners == view), (0, 0), sigma) for view in range(len(textures))]
    shares = [
        shares[0] + 1e-6,
        *(share * (4 * score).clip(0, 1) for share, score in zip(shares[1:], scores[1:], strict=True)),
    ]
    return np.einsum("vyx,vyxc->yxc", np.array(shares) / np.sum(shares, 0), np.array(textures))
