"""The dense landmark network, run coarse to fine."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from uvkit.errors import WeightsError
from uvkit.geometry import crops, cutouts, maps
from uvkit.geometry.device import resident
from uvkit.interfaces import HeadModel, Landmarker
from uvkit.io.weights import SHIPPED
from uvkit.landmarkers.dense.network import DenseNetwork
from uvkit.registry import LANDMARKERS
from uvkit.structures import Detections, Landmarks, Masks, Photo

_BOX_ZOOM, _HEAD_ZOOM, _FACE_ZOOM = 1.6, 1.1, 1.3
_MASK_PX = 240
_ROLLS_DEG = (0, 90, -90, 180)
_VAGUE = 0.035  # a typical sigma of this share of the face leaves it an even bet
_MISS_PER_SIGMA = 1.2533  # the mean length of a standard normal vector in the plane


def twins(head_model: HeadModel, vertex_ids: np.ndarray) -> np.ndarray:
    """For each point, the index of the point that it becomes in a mirrored picture."""
    return (head_model.mirror[vertex_ids][:, None] == vertex_ids).argmax(1)


@LANDMARKERS.register_module(name="dense")
class DenseLandmarker(Landmarker):
    """Finds the head in the detector's box, then looks again, upright, at the whole head and closely at the face.

    One of those looks is mirrored, so that the network's leanings to one side cancel. `thorough` takes both looks both
    ways, which costs half as much again and makes the points about a hundredth more precise.
    """

    def __init__(
        self, head_model: HeadModel, weights: str | Path = SHIPPED / "landmarker.safetensors", thorough: bool = False
    ) -> None:
        super().__init__()
        self.thorough = thorough
        self.network = DenseNetwork.load(Path(weights))
        if self.network.layout_id != head_model.layout.id:
            raise WeightsError(f"{weights}: marks the mesh of {self.network.layout_id}, not of {head_model.layout.id}")
        ids = self.network.vertex_ids.numpy()
        self.twins = twins(head_model, ids)
        self.upwards = np.linalg.pinv(np.c_[head_model.mean[ids].numpy(), np.ones(len(ids))])[1]
        steps = torch.arange(self.network.size // 2)
        edge = torch.minimum(steps, steps.flip(0)).clamp(0, 6) / 6 + 1e-3
        self.say = torch.outer(edge, edge)  # of each pixel of a look's masks
        self.face = (head_model.regions["face"][ids] > 0.9) & (head_model.regions["scalp"][ids] < 0.1)

    def forward(self, photo: Photo, detections: Detections) -> Landmarks:
        return self._mark([photo] * len(detections), detections.boxes.numpy())

    def each(self, photos: Sequence[Photo], detections: Detections) -> Landmarks:
        return self._mark(photos, detections.boxes.numpy())

    def _look(self, photos: Sequence[Photo], affines: np.ndarray) -> tuple[Tensor, np.ndarray, np.ndarray, np.ndarray]:
        """For each photo and each of its crops (B, K, 2, 3): masks, presence, and points and sigmas in the photo."""
        looks, affines = affines.shape[:2], affines.reshape(-1, 2, 3)
        pictures = cutouts.squares([photo for photo in photos for _ in range(looks[1])], affines, self.network.size)
        found = self.network(self.network.placed(pictures))
        points, sigma = found.points.numpy(force=True).astype(float), found.miss_px.numpy(force=True) / _MISS_PER_SIGMA
        for i, affine in enumerate(affines):
            order = self.twins if np.linalg.det(affine[:, :2]) < 0 else slice(None)
            points[i] = crops.transform(crops.invert(affine), points[i, order])
            sigma[i] = sigma[i, order] / crops.scale_of(affine)
        presence = found.presence.numpy(force=True).reshape(looks)
        return found.masks.to(pictures.device), presence, points.reshape(*looks, -1, 2), sigma.reshape(*looks, -1)

    def _first_look(self, photos: Sequence[Photo], boxes: np.ndarray) -> np.ndarray:
        """Rough points. A face that does not look upright is tried on its sides and upside down."""
        squares = zip((boxes[:, :2] + boxes[:, 2:]) / 2, _BOX_ZOOM * (boxes[:, 2:] - boxes[:, :2]).max(1), strict=True)
        turns = np.array(
            [[crops.crop_affine(*square, self.network.size, roll) for roll in _ROLLS_DEG] for square in squares]
        )
        _, presence, points, _ = self._look(photos, turns[:, :1])
        if unsure := np.flatnonzero(presence < 2).tolist():
            _, others, turned, _ = self._look([photos[i] for i in unsure], turns[unsure, 1:])
            best = np.hstack([presence[unsure], others]).argmax(1)
            points[unsure, 0] = np.hstack([points[unsure], turned])[np.arange(len(unsure)), best]
        return points[:, 0]

    def _frame(self, points: np.ndarray, zoom: float, roll_deg: float, size: int) -> np.ndarray:
        upright = crops.crop_affine(np.zeros(2), 1, 1, roll_deg)
        low, high = crops.bounds(crops.transform(upright, points))
        centre = crops.transform(crops.invert(upright), (low + high) / 2)
        return crops.crop_affine(centre, zoom * (high - low).max(), size, roll_deg)

    def _frames(self, rough: np.ndarray) -> list[np.ndarray]:
        """The crop of the masks, and then those of the close looks, the head's first."""
        up, size = self.upwards @ rough, self.network.size
        roll_deg = np.degrees(np.arctan2(up[0], -up[1]))
        head = self._frame(rough, _HEAD_ZOOM, roll_deg, size)
        face = self._frame(rough[self.face], _FACE_ZOOM, roll_deg, size)
        mirrored = [crops.compose(crops.mirroring(size), affine) for affine in (head, face)]
        looks = [head, face, *mirrored] if self.thorough else [head, mirrored[1]]
        return [self._frame(rough, 1.25 * _HEAD_ZOOM, roll_deg, _MASK_PX), *looks]

    def _masks(self, logits: Tensor, to_masks: np.ndarray, affines: np.ndarray) -> Masks:
        """The looks' logits (B K, 3, h, w) in one crop a face. A closer look has more say."""
        back = [crops.invert(crops.compose(crops.scaling(0.5, 0.5), affine)) for affine in affines.reshape(-1, 2, 3)]
        onto = np.array(list(map(crops.compose, to_masks.repeat(affines.shape[1], 0), back)))
        areas = np.abs(np.linalg.det(affines[..., :2]))
        say = resident(self.say, logits.device) * torch.from_numpy(areas / areas[:, :1]).to(logits).view(-1, 1, 1, 1)
        sums = maps.warp(torch.cat([logits.contiguous() * say, say], 1), onto, _MASK_PX)
        sums = sums.unflatten(0, areas.shape).sum(1)
        shares = (sums[:, :3] / (sums[:, 3:] + 1e-12)).softmax(1) * maps.above(sums[:, 3:], 0)
        return Masks(shares[:, 1], shares[:, 2], torch.from_numpy(to_masks).float())

    def _mark(self, photos: Sequence[Photo], boxes: np.ndarray) -> Landmarks:
        rough = self._first_look(photos, boxes)
        frames = np.array([self._frames(points) for points in rough])
        logits, presence, points, sigma = self._look(photos, frames[:, 1:])
        weight = sigma**-4 / (sigma**-4).sum(1, keepdims=True)
        # Things that merely resemble a face can pass for present, but the network cannot place points on them.
        vagueness = np.median(sigma[..., self.face], (1, 2)) / np.ptp(rough[:, self.face], axis=1).max(1)
        odds = np.minimum(presence.mean(1), 8 * (1 - vagueness / _VAGUE))
        arrays = (weight[..., None] * points).sum(1), (weight * sigma).sum(1), odds
        mean, sigma_px, sureness = (torch.from_numpy(each).float() for each in arrays)
        masks = self._masks(logits, frames[:, 0], frames[:, 1:])
        return Landmarks(mean, sigma_px, self.network.vertex_ids, sureness.sigmoid(), masks)
