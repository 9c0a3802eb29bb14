"""Ears, which no teacher marks, found in profiles by their likeness to the average ear."""

import cv2
import numpy as np
import torch

from uvkit.fitters.gauss_newton import Targets
from uvkit.geometry import crops
from uvkit.geometry.view import View
from uvkit.interfaces import HeadModel

_TEMPLATE_PX, _SEARCH_PX = 72, 136  # a pixel is a millimetre
_LEAST_CORRELATION = 0.22
_SIGMA_M = 0.003


class EarFinder:
    """Pictures are 8-bit local contrast. The template is the mean of `examples`, most of whose ears fit already."""

    def __init__(self, head: HeadModel, examples: list[tuple[View, np.ndarray]]) -> None:
        self.mirror = head.mirror
        self.ids = np.flatnonzero((head.regions["ears"] > 0.9) & (head.mean[:, 0].numpy() > 0))[::40]
        flat = head.mean[self.ids][:, [2, 1]].numpy() * -1000
        self.canonical = flat - (flat.min(0) + flat.max(0)) / 2 + (_TEMPLATE_PX - 1) / 2
        patches = [crops.crop(detail, self._frame(view)[1], _TEMPLATE_PX) for view, detail in examples]
        self.template = np.mean(patches, 0).astype(np.float32)

    def _frame(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """The nearer ear's vertices, and the map that lays them on the template."""
        ids = min(self.ids, self.mirror[self.ids], key=lambda ids: view.points[ids, 2].mean())
        return ids, np.linalg.lstsq(np.c_[view.points[ids, :2], np.ones(len(ids))], self.canonical)[0].T

    def targets(self, view: View, detail: np.ndarray, wanted: bool) -> Targets:
        """A batch of one, which weighs nothing if it is not `wanted` or no ear is seen."""
        ids, frame = self._frame(view)
        best, points = 0.0, self.canonical
        for zoom, turn in [(zoom, turn) for zoom in (0.88, 1, 1.12) for turn in (-12, 0, 12)] * wanted:
            affine = crops.compose(
                crops.crop_affine(np.full(2, _TEMPLATE_PX / 2), zoom * _SEARCH_PX, _SEARCH_PX, turn), frame
            )
            search = crops.crop(detail, affine, _SEARCH_PX).astype(np.float32)
            _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(search, self.template, cv2.TM_CCOEFF_NORMED))
            if score > best:
                best, points = score, crops.transform(crops.invert(affine), self.canonical + corner)
        sigma = _SIGMA_M * view.pixels_per_metre if best > _LEAST_CORRELATION else np.inf
        return Targets.isotropic(
            torch.from_numpy(ids), torch.from_numpy(points)[None], torch.full((1, len(ids)), sigma)
        )
