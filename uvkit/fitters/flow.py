"""Targets from a second view of the same person: where its features reappear."""

import cv2
import numpy as np
import torch

from uvkit.fitters.gauss_newton import Targets
from uvkit.geometry.sampling import sample
from uvkit.geometry.shading import interpolate
from uvkit.geometry.view import View

_SIGMA_M = 0.0016
_STRONG_GRADIENT = 40.0  # squared grey levels a pixel


def local_contrast(picture: np.ndarray, radius: float) -> np.ndarray:
    """An 8-bit picture's detail, without its light: the studio lamps stay put while the sitter turns."""
    grey = np.log(picture[..., 1] + np.float32(10))
    detail = grey - cv2.GaussianBlur(grey, (0, 0), radius)
    spread = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2 * radius))
    return (128 + 50 * detail / (spread + 0.04)).clip(0, 255).astype(np.uint8)


def flow_targets(ids: np.ndarray, source: View, source_detail: np.ndarray, view: View, detail: np.ndarray) -> Targets:
    """Wrap the source picture onto `view`, and follow the optical flow from there at the vertices `ids`."""
    shared = source.unhidden & (source.facing > 0.25)
    drawn = interpolate(view.fragments, view.triangles, np.c_[source.points[:, :2], shared])
    valid = drawn[..., 2] > 0.99
    wrapped = np.where(valid, sample(source_detail, drawn[..., :2]), detail)
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    estimator.setPatchSize(12)
    estimator.setPatchStride(6)
    estimator.setVariationalRefinementIterations(2)
    estimator.setGradientDescentIterations(12)
    flow = estimator.calc(wrapped, detail, None)  # type: ignore[call-overload]
    matched = sample(detail, flow, order=cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)

    def around(values: np.ndarray) -> np.ndarray:
        return sample(cv2.blur(values, (round(0.009 * view.pixels_per_metre) | 1,) * 2), points)

    # A match binds along the gradients that both pictures show, so an edge binds only across itself.
    points = view.points[ids, :2]
    first, second = (
        [cv2.Sobel(cv2.blur(picture, (3, 3)), cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
        for picture in (wrapped, matched)
    )
    tensor = np.array([[around(a * b) for a in first] for b in second]).transpose(2, 0, 1)
    energies = [around(across**2 + down**2) for across, down in (first, second)]
    strength, axes = np.linalg.eigh((tensor + tensor.transpose(0, 2, 1)) / 2)
    agreement = strength.sum(1) / np.sqrt(energies[0] * energies[1] + 1e-3)
    usable = (
        view.unhidden[ids] & (view.facing[ids] > 0.25) & (around(valid * np.float32(1)) > 0.85) & (agreement > 0.45)
    )
    firmness = np.sqrt((strength / _STRONG_GRADIENT).clip(0, 1)) * usable[:, None] / (_SIGMA_M * view.pixels_per_metre)
    arrays = (
        ids,
        (points + sample(flow, points)).astype(float),
        (firmness[..., None] * axes.transpose(0, 2, 1)).astype(float),
    )
    return Targets(*(torch.from_numpy(array)[None] for array in arrays))
