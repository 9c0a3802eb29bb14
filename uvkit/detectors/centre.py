"""A small face detector that marks each face's centre, run on a pyramid of the photo."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from uvkit.geometry import crops
from uvkit.interfaces import Detector
from uvkit.io.weights import SHIPPED
from uvkit.networks.mobilenet import MobileNetV3
from uvkit.networks.pyramid import Merge, cell_centres, separable
from uvkit.networks.stored import StoredNetwork
from uvkit.registry import DETECTORS
from uvkit.structures import Detections, Photo

STRIDE = 8
FACE_PX = (13, 100)  # the box sides that the network is trained on
_PYRAMID_STEP = 3
_SMALLEST_LEVEL_PX = 64  # on the short side; a face that fills it is then in range


class CentreNetwork(StoredNetwork):
    """Pictures (B, 3, H, W) to a logit (B, h, w) and a box (B, h, w, 4) for each cell. H and W divide by 16."""

    KIND = "centre detector"

    def __init__(self, depth: int = 9, width: int = 48) -> None:
        super().__init__(depth=depth, width=width)
        self.backbone = MobileNetV3(depth, squeeze=False)
        self.merge = Merge(self.backbone.widths[2], self.backbone.widths[1], width)
        self.head = nn.Sequential(separable(width, width), nn.Conv2d(width, 5, 1))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        _, fine, coarse = self.backbone(images)[:3]
        raw = self.head(self.merge(coarse, fine)).permute(0, 2, 3, 1)
        centres = cell_centres(raw.shape[1:3], STRIDE).to(raw) + raw[..., 1:3] * STRIDE
        half = 18 * raw[..., 3:].clamp(max=3).exp()
        return raw[..., 0] - 4, torch.cat([centres - half, centres + half], -1)


def merge_boxes(boxes: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One box for each group that overlaps, averaged by score, largest first."""
    merged = []
    while len(scores):
        best = scores.argmax()
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
        sides = np.minimum(boxes[:, 2:], boxes[best, 2:]) - np.maximum(boxes[:, :2], boxes[best, :2])
        shared = sides.clip(0).prod(1)
        alike = shared >= 0.5 * (areas + areas[best] - shared)
        merged.append([*np.average(boxes[alike], 0, scores[alike] ** 2), scores[best]])
        apart = shared < 0.5 * np.minimum(areas, areas[best])
        boxes, scores = boxes[apart], scores[apart]
    found = np.array(merged, np.float32).reshape(-1, 5)
    found = found[np.argsort(-(found[:, 2:4] - found[:, :2]).prod(1), kind="stable")]
    return found[:, :4], found[:, 4]


@DETECTORS.register_module(name="centre")
class CentreDetector(Detector):
    """A small network that marks face centres at any yaw. It finds faces down to 13 px in `search_px`."""

    def __init__(
        self, weights: str | Path = SHIPPED / "detector.safetensors", threshold: float = 0.3, search_px: int = 480
    ) -> None:
        super().__init__()
        self.network = CentreNetwork.load(Path(weights))
        self.threshold = threshold
        self.search_px = search_px

    def forward(self, photo: Photo) -> Detections:
        extent = np.array(photo.pixels.shape[1::-1])
        level = photo.pixels
        factor = min(1.0, self.search_px / np.sqrt(extent.prod()))
        found = []
        while True:
            width, height = np.maximum(np.round(extent * factor).astype(int), 1)
            level = cv2.resize(level, (width, height), interpolation=cv2.INTER_AREA)
            boxes, scores = self._search(level)
            to_photo = crops.scaling(*(extent / [width, height]))
            found.append(np.c_[crops.transform(to_photo, boxes.reshape(-1, 2)).reshape(-1, 4), scores])
            if min(width, height) <= _SMALLEST_LEVEL_PX:
                break
            factor = max(factor / _PYRAMID_STEP, _SMALLEST_LEVEL_PX / extent.min())
        candidates = np.concatenate(found)
        return Detections(*map(torch.from_numpy, merge_boxes(candidates[:, :4], candidates[:, 4])))

    def _search(self, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margin = 16  # so that a face cut by the edge still has a cell at its centre
        padding = [(margin, margin + -side % 16) for side in level.shape[:2]]
        padded = np.pad(level, [*padding, (0, 0)], constant_values=crops.PADDING)
        logits, boxes = self.network(self.network.as_input(padded[None]))
        scores = logits.sigmoid()
        kept = scores > self.threshold
        return boxes[kept].numpy(force=True) - margin, scores[kept].numpy(force=True)
