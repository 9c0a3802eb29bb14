"""Scenes with a few heads pasted in, for the detector."""

from typing import Any

import cv2
import numpy as np

from uvkit.datasets.generated import GeneratedDataset
from uvkit.datasets.scenery import blend, log_uniform, relight
from uvkit.detectors.centre import FACE_PX, STRIDE
from uvkit.geometry import crops
from uvkit.io.records import list_records, read_record
from uvkit.networks.pyramid import cell_centres
from uvkit.registry import DATASETS

_HEAD_PX = 216


@DATASETS.register_module(name="detection_scenes")
class DetectionScenes(GeneratedDataset):
    """Labels are a score (h, w), negative where a cell is ignored, and a box (h, w, 4) for each cell."""

    def __init__(self, split: str, size: int, **common: Any) -> None:
        super().__init__(**common)
        self.size = size
        self.paths = list_records(self.root / "crops" / split)
        self.heads: dict[int, tuple[np.ndarray, ...]] = {}
        self.cells = cell_centres((size // STRIDE,) * 2, STRIDE).numpy()

    def generate(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        picture = self.scenery.background(rng, self.size)
        scores = np.zeros(self.cells.shape[:2], np.float32)
        boxes = np.zeros((*scores.shape, 4), np.float32)
        sides = [log_uniform(rng, *FACE_PX) for _ in range(rng.choice(5, p=[0.08, 0.17, 0.25, 0.25, 0.25]))]
        if rng.random() < 0.2:  # An eye or an ear of a far larger face is not a face.
            sides.append(log_uniform(rng, 1.5 * FACE_PX[1], 5 * FACE_PX[1]))
        placed: list[tuple[np.ndarray, float]] = []
        for side in sorted(sides, reverse=True):
            too_large = side > FACE_PX[1]
            for centre in rng.uniform(0.03, 0.97, (6, 2)) * self.size:
                if all(np.abs(centre - other).max() > 0.45 * reach + 0.85 * side for other, reach in placed):
                    break
            else:
                continue
            if too_large:
                centre = self.size / 2 + rng.uniform(-0.7, 0.7, 2) * side
            picture, box = self._paste(rng, picture, centre, side)
            placed.append((centre, 0 if too_large else side))
            distance = np.linalg.norm(self.cells - centre, axis=-1)
            if too_large:
                scores[(distance < 0.2 * side) & (side < 2 * FACE_PX[1])] = -1
                continue
            heat = np.exp(-0.5 * (distance**2 - distance.min() ** 2) / max(0.11 * side, 4) ** 2)
            near = heat > np.maximum(scores, 0.05)
            scores[near], boxes[near] = heat[near], box
            if rng.random() < 0.2:
                at = centre + rng.uniform(-0.45, 0.45, 2) * side
                picture = blend(picture, *self.scenery.cut_out(rng, self.size, at, side * rng.uniform(0.3, 0.8)))
        return {"picture": relight(rng, picture), "scores": scores, "boxes": boxes}

    def _head(self, index: int) -> tuple[np.ndarray, ...]:
        """Colours, person mask, photo mask and box corners, kept in memory at the largest size that is needed."""
        if index not in self.heads:
            head = read_record(self.paths[index])
            scale = _HEAD_PX / len(head["picture"])
            layers = (
                cv2.resize(head[name], (_HEAD_PX, _HEAD_PX), interpolation=cv2.INTER_AREA)
                for name in ("picture", "person", "inside")
            )
            self.heads[index] = (*layers, crops.transform(crops.scaling(scale, scale), head["box"].reshape(2, 2)))
        return self.heads[index]

    def _paste(
        self, rng: np.random.Generator, picture: np.ndarray, centre: np.ndarray, side: float
    ) -> tuple[np.ndarray, np.ndarray]:
        colours, person, inside, corners = self._head(int(rng.integers(len(self.paths))))
        scale = side / np.ptp(corners, axis=0).max()
        roll_deg = rng.normal(0, rng.choice([8, 28]))
        affine = crops.crop_affine(corners.mean(0), self.size / scale, self.size, roll_deg)
        if rng.random() < 0.5:
            affine = crops.compose(crops.mirroring(self.size), affine)
        affine[:, 2] += centre - (self.size - 1) / 2
        style = rng.random()
        rgba = cv2.merge([colours, person if style < 0.55 else inside])
        if style > 0.85:  # a tight portrait, as it looks on the padding of the last pyramid level
            reach = np.ptp(corners, axis=0).max() * rng.uniform(-0.08, 0.25, (2, 2))
            (left, top), (right, bottom) = (corners + reach * [[-1], [1]]).astype(int)
            for outside in (np.s_[:top], np.s_[bottom:], np.s_[:, :left], np.s_[:, right:]):
                rgba[outside] = (*[crops.PADDING] * 3, 255)
        placed = crops.crop(rgba, affine, self.size, 0)
        half = np.ptp(corners, axis=0) * scale / 2
        colours = cv2.convertScaleAbs(cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB), alpha=rng.uniform(0.6, 1.15))
        return blend(picture, colours, placed[..., 3] / np.float32(255)), np.r_[centre - half, centre + half]
