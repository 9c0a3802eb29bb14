"""The dense landmark network, run coarse to fine."""

from pathlib import Path

import numpy as np
import torch

from uvkit.errors import WeightsError
from uvkit.geometry import crops
from uvkit.interfaces import HeadModel, Landmarker
from uvkit.io.weights import SHIPPED
from uvkit.landmarkers.dense.network import DenseNetwork, Prediction
from uvkit.registry import LANDMARKERS
from uvkit.structures import Detections, Landmarks, Masks, Photo

_BOX_ZOOM, _HEAD_ZOOM, _FACE_ZOOM = 1.6, 1.1, 1.3
_MASK_PX = 240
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
        self.twins, self.mean = twins(head_model, ids), head_model.mean[ids].numpy()
        self.face = (head_model.regions["face"][ids] > 0.9) & (head_model.regions["scalp"][ids] < 0.1)

    def forward(self, photo: Photo, detections: Detections) -> Landmarks:
        faces = [self._mark(photo.pixels, box) for box in detections.boxes.numpy()]
        points, sigma, confidence, masks, to_masks = (
            torch.from_numpy(np.stack(part)).float() for part in zip(*faces, strict=True)
        )
        return Landmarks(points, sigma, self.network.vertex_ids, confidence, Masks(masks[:, 0], masks[:, 1], to_masks))

    def _look(self, pixels: np.ndarray, affines: list[np.ndarray]) -> tuple[Prediction, np.ndarray, np.ndarray]:
        """The prediction for each crop, with its points and their sigmas in the photo's pixels."""
        found = self.network(
            self.network.as_input(np.stack([crops.crop(pixels, a, self.network.size) for a in affines]))
        )
        points, sigma = found.points.numpy(force=True).astype(float), found.miss_px.numpy(force=True) / _MISS_PER_SIGMA
        for i, affine in enumerate(affines):
            order = self.twins if np.linalg.det(affine[:, :2]) < 0 else slice(None)
            points[i] = crops.transform(crops.invert(affine), points[i, order])
            sigma[i] = sigma[i, order] / crops.scale_of(affine)
        return found, points, sigma

    def _first_look(self, pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
        """Rough points. A face that does not look upright is tried on its sides and upside down."""
        centre, side = (box[:2] + box[2:]) / 2, _BOX_ZOOM * (box[2:] - box[:2]).max()
        turns = [crops.crop_affine(centre, side, self.network.size, roll) for roll in (0, 90, -90, 180)]
        found, points, _ = self._look(pixels, turns[:1])
        if found.presence[0] < 2:
            found, points, _ = self._look(pixels, turns)
        return points[int(found.presence.argmax())]

    def _frame(self, points: np.ndarray, zoom: float, roll_deg: float, size: int) -> np.ndarray:
        upright = crops.crop_affine(np.zeros(2), 1, 1, roll_deg)
        turned = crops.transform(upright, points)
        centre = crops.transform(crops.invert(upright), (turned.min(0) + turned.max(0)) / 2)
        return crops.crop_affine(centre, zoom * np.ptp(turned, axis=0).max(), size, roll_deg)

    def _mark(self, pixels: np.ndarray, box: np.ndarray) -> tuple[np.ndarray | float, ...]:
        rough, size = self._first_look(pixels, box), self.network.size
        up = np.linalg.lstsq(np.c_[self.mean, np.ones(len(rough))], rough)[0][1]
        roll_deg = np.degrees(np.arctan2(up[0], -up[1]))
        head, face = (
            self._frame(rough, _HEAD_ZOOM, roll_deg, size),
            self._frame(rough[self.face], _FACE_ZOOM, roll_deg, size),
        )
        mirrored = [crops.compose(crops.mirroring(size), affine) for affine in (head, face)]
        affines = [head, face, *mirrored] if self.thorough else [head, mirrored[1]]
        found, points, sigma = self._look(pixels, affines)
        weight = sigma**-4 / (sigma**-4).sum(0)

        to_masks = self._frame(rough, 1.25 * _HEAD_ZOOM, roll_deg, _MASK_PX)
        edge = np.minimum(np.arange(size // 2), np.arange(size // 2)[::-1]).clip(0, 6) / 6 + 1e-3
        total = np.zeros((_MASK_PX, _MASK_PX, 4), np.float32)
        for affine, logits in zip(affines, found.masks.permute(0, 2, 3, 1).numpy(force=True), strict=True):
            say = (np.outer(edge, edge)[..., None] * (crops.scale_of(affine) / crops.scale_of(head)) ** 2).astype(
                np.float32
            )
            onto = crops.compose(to_masks, crops.invert(crops.compose(crops.scaling(0.5, 0.5), affine)))
            total += crops.crop(np.dstack([logits * say, say]), onto, _MASK_PX, 0)
        planes = np.ascontiguousarray(total.transpose(2, 0, 1))
        masks = torch.from_numpy(planes[:3] / (planes[3] + 1e-12)).softmax(0).numpy()[1:] * (planes[3] > 0)
        # Things that merely resemble a face can pass for present, but the network cannot place points on them.
        vagueness = np.median(sigma[:, self.face]) / np.ptp(rough[self.face], axis=0).max()
        confidence = found.presence.mean().clamp(max=8 * (1 - vagueness / _VAGUE)).sigmoid().item()
        return (
            (weight[..., None] * points).sum(0),
            (weight * sigma).sum(0),
            confidence,
            masks,
            to_masks,
        )
