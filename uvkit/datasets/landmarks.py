"""Crops of one head with dense points and masks, for the landmark network."""

from typing import Any

import cv2
import numpy as np

from uvkit.datasets import dressing
from uvkit.datasets.generated import GeneratedDataset
from uvkit.datasets.posed import Photos, PosedHead, Renders
from uvkit.datasets.scenery import blend, relight
from uvkit.geometry.crops import PADDING
from uvkit.labelling.dense import dense_vertices
from uvkit.landmarkers.dense.landmarker import twins
from uvkit.registry import DATASETS, HEAD_MODELS

_ABSENT_SHARE = 0.06


@DATASETS.register_module(name="head_crops")
class HeadCrops(GeneratedDataset):
    """Photos and, for `render_share` of the samples, renders. A few show no face, a part, or one far from upright."""

    def __init__(
        self, split: str, head_model: dict[str, Any], points: int, size: int, render_share: float, **common: Any
    ) -> None:
        super().__init__(**common)
        head = HEAD_MODELS.build(head_model)
        ids = dense_vertices(head, points)
        self.size, self.render_share, self.twins = size, render_share, twins(head, ids)
        self.photos = Photos(self.root / "labels" / split, head, ids, size, studio_share=0.52)
        if render_share:
            self.renders = Renders(self.root / "textures" / split, head, ids, size, studio_share=0.4)

    def generate(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        present, rendered = rng.random() > _ABSENT_SHARE, rng.random() < self.render_share
        roll_deg = np.clip(rng.normal(0, rng.choice([6, 6, 25])), -55, 55) if present else rng.uniform(80, 280)
        head = (self.renders if rendered else self.photos)(rng, roll_deg, detail=not present and rng.random() < 0.55)
        picture = self._dress(rng, head, rendered)
        if not present and rng.random() < 0.35:
            picture = self.scenery.background(rng, self.size)
        layers = cv2.resize(head.layers, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) / np.float32(255)
        points, weight = head.points, head.weight * present
        if rng.random() < 0.5:
            picture, layers = np.ascontiguousarray(picture[:, ::-1]), layers[:, ::-1]
            points, weight = (points * [-1, 1] + [self.size - 1, 0])[self.twins], weight[self.twins]
        skin, hair, sure, _ = layers.transpose(2, 0, 1)
        in_crop = (np.abs(points - (self.size - 1) / 2) < self.size / 2).all(1)
        return {
            "picture": relight(rng, picture),
            "points": points.astype(np.float32),
            "point_weight": (weight * np.where(in_crop, 1, 0.15)).astype(np.float32),
            "masks": np.stack([(1 - skin - hair).clip(0), skin, hair]),
            "mask_weight": sure * np.float32(present * (1 if head.plain else 0.6)),
            "present": np.array(present, np.float32),
            "mm_per_px": np.array(head.mm_per_px, np.float32),
        }

    def _dress(self, rng: np.random.Generator, head: PosedHead, rendered: bool) -> np.ndarray:
        """Put the head in a scene and things before it, and take those out of its masks."""
        inside = head.picture[..., 3] / np.float32(255)
        picture = cv2.cvtColor(head.picture, cv2.COLOR_RGBA2RGB)
        if rng.random() < 0.3:  # darker skin and hair than the sitters have, before a background that stays bright
            picture = cv2.LUT(picture, (255 * np.linspace(0, 1, 256) ** rng.uniform(1, 1.9)).astype(np.uint8))
        if rendered or rng.random() < (0.85 if head.plain else 0.2):
            # A photo's own wall lingers in its edge pixels, which would give the outline away.
            alpha = (head.layers[..., 3] / np.float32(255)) ** (1 if rendered else rng.uniform(1.5, 4))
            picture = blend(self.scenery.background(rng, self.size), picture, alpha)
            inside = np.maximum(inside, head.plain)

        shares = {
            dressing.clothes: 0.8 if rendered else 0.5 * head.plain,
            dressing.hat: 0.09,
            dressing.hand: 0.09,
            dressing.thing: 0.16,
        }
        if rng.random() < 0.12 * head.plain:  # Glasses stay in the texture, as they do in the portraits' labels.
            picture = blend(picture, *dressing.glasses(rng, head, self.scenery))
        clear = np.ones_like(inside)
        for layer, share in shares.items():
            if rng.random() < share:
                colours, alpha = layer(rng, head, self.scenery)
                picture = blend(picture, colours, alpha)
                clear *= 1 - alpha
        if rng.random() < 0.2:  # the photo's edges, close to the face
            low, high = head.points[:68].min(0), head.points[:68].max(0)
            left, top = (low - (high - low).max() * rng.uniform([-0.15, 0.05], [0.8, 0.9])).clip(0).astype(int)
            right, bottom = (high + (high - low).max() * rng.uniform(-0.15, 0.8, 2)).clip(0).astype(int)
            inside[:top] = inside[bottom:] = inside[:, :left] = inside[:, right:] = 0
        clear *= inside
        head.layers[..., :2] = head.layers[..., :2] * clear[..., None]
        head.layers[..., 2] = np.maximum(head.layers[..., 2], 255 * (1 - clear))
        return blend(np.full_like(picture, PADDING), picture, inside)
