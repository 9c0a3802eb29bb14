"""A small face detector that marks each face's centre, run on a pyramid of the photo."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from uvkit.geometry import crops, maps
from uvkit.geometry.device import joined
from uvkit.interfaces import Detector
from uvkit.io.weights import SHIPPED
from uvkit.networks.lockstep import in_step
from uvkit.networks.mobilenet import MobileNetV3
from uvkit.networks.pyramid import Merge, cell_centres, separable
from uvkit.networks.stored import StoredNetwork
from uvkit.registry import DETECTORS
from uvkit.structures import Detections, Photo

STRIDE = 8
FACE_PX = (13, 100)  # the box sides that the network is trained on
_PYRAMID_STEP = 3
_MARGIN_PX = 16  # so that a face cut by the edge still has a cell at its centre
_SURE_SCORE = 0.6
_SMALLEST_LEVEL_PX = 64  # on the short side; a face that fills it is then in range

Cells = tuple[np.ndarray, np.ndarray]  # the scores (h, w) and the boxes (h, w, 4) of one picture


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
        raw = self.head(self.merge(coarse, fine)).float().permute(0, 2, 3, 1)
        centres = cell_centres(raw.shape[1:3], STRIDE).to(raw) + raw[..., 1:3] * STRIDE
        half = 18 * raw[..., 3:].clamp(max=3).exp()
        return raw[..., 0] - 4, torch.cat([centres - half, centres + half], -1)


def _overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share (N, M) of the smaller box of each pair that the other covers."""
    sides = np.minimum(boxes[:, None, 2:4], others[:, 2:4]) - np.maximum(boxes[:, None, :2], others[:, :2])
    areas, other_areas = ((each[:, 2:4] - each[:, :2]).prod(1) for each in (boxes, others))
    return sides.clip(0).prod(2) / np.minimum(areas[:, None], other_areas)


def merge_boxes(boxes: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One box for each group that overlaps, averaged by score, largest first."""
    merged = []
    while len(scores):
        best = scores.argmax()
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
        overlap = _overlaps(boxes, boxes[best, None])[:, 0]
        shared = overlap * np.minimum(areas, areas[best])
        alike = shared >= 0.5 * (areas + areas[best] - shared)
        merged.append([*np.average(boxes[alike], 0, scores[alike] ** 2), scores[best]])
        boxes, scores = boxes[overlap < 0.5], scores[overlap < 0.5]
    found = np.array(merged, np.float32).reshape(-1, 5)
    found = found[np.argsort(-(found[:, 2:4] - found[:, :2]).prod(1), kind="stable")]
    return found[:, :4], found[:, 4]


def _factors(factor: float, short_side: int) -> Iterator[float]:
    """The scale of each level of a pyramid, from `factor` down."""
    yield factor
    while round(short_side * factor) > _SMALLEST_LEVEL_PX:
        yield (factor := max(factor / _PYRAMID_STEP, _SMALLEST_LEVEL_PX / short_side))


def _pyramid(picture: Tensor) -> Callable[[float], Tensor]:
    """The picture at any factor of its size, made when it is first wanted. Halving is far faster than other steps."""
    halves = [picture]

    @cache
    def level(factor: float) -> Tensor:
        height, width = (max(1, round(side * factor)) for side in picture.shape[2:])
        while (last := halves[-1]).shape[2] >= 2 * height and last.shape[3] >= 2 * width:
            halves.append(maps.stretch(last, [side // 2 for side in last.shape[2:]]))
        source = next(half for half in reversed(halves) if half.shape[2] >= height and half.shape[3] >= width)
        return maps.resize(source, (height, width))

    return level


def _has_sure_face(found: list[np.ndarray]) -> bool:
    return any((candidates[:, 4] > _SURE_SCORE).any() for candidates in found)


@DETECTORS.register_module(name="centre")
class CentreDetector(Detector):
    """A small network that marks face centres at any yaw.

    The photo is searched at `search_px`² pixels and smaller, for faces of 13 px and more.
    """

    def __init__(
        self, weights: str | Path = SHIPPED / "detector.safetensors", threshold: float = 0.4, search_px: int = 480
    ) -> None:
        super().__init__()
        self.network = CentreNetwork.load(Path(weights))
        self.threshold = threshold
        self.search_px = search_px

    def forward(self, photo: Photo) -> Detections:
        return self._detect([photo], every=True)[0]

    def prominent(self, photo: Photo) -> Detections:
        return self._detect([photo], every=False)[0]

    def each(self, photos: Sequence[Photo], every: bool) -> list[Detections]:
        return self._detect(photos, every)

    def _detect(self, photos: Sequence[Photo], every: bool) -> list[Detections]:
        return in_step((self._climb(photo, every) for photo in photos), self._cells)

    def _cells(self, pictures: Sequence[Tensor]) -> list[Cells]:
        """Pictures of one size go through the network together."""
        by_size, cells = defaultdict(list), dict[int, Cells]()
        for i, picture in enumerate(pictures):
            by_size[picture.shape].append(i)
        for members in by_size.values():
            logits, boxes = self.network(self.network.placed(joined([pictures[i] for i in members])) / 255)
            found = zip(logits.sigmoid().numpy(force=True), boxes.numpy(force=True), strict=True)
            cells.update(zip(members, found, strict=True))
        return [cells[i] for i in range(len(pictures))]

    def _climb(self, photo: Photo, every: bool) -> Generator[Tensor, Cells, Detections]:
        """Coarse to fine, to the end or until a level would show faces a quarter the size of the largest sure one."""
        height, width = photo.pixels.shape[:2]
        factor = min(1.0, self.search_px / math.sqrt(height * width))
        factors, at, found = list(_factors(factor, min(height, width))), _pyramid(photo.maps), list[np.ndarray]()
        settled = np.empty((0, 4))
        for level in map(at, reversed(factors)):
            # Finer levels leave settled faces as they are, so those are the same whether or not `every` is wanted.
            candidates = yield from self._search(level, photo)
            found.append(candidates[_overlaps(candidates, settled).max(1, initial=0) < 0.5])
            sure = np.concatenate([c[c[:, 4] > _SURE_SCORE, :4] for c in found])
            largest = (sure[:, 2:] - sure[:, :2]).max(initial=0) * level.shape[2] / height
            if len(found) > 1 and largest >= 4 * FACE_PX[0]:
                settled = sure
                if not every:
                    break
        # With no sure face so far, the photo may be lying on its side, or its face may be tiny.
        for turns in (1, 3, 2):
            for level in () if _has_sure_face(found) else map(at, factors):
                found.append((yield from self._search(level, photo, turns)))
        if not _has_sure_face(found) and factor < 1:
            found.append((yield from self._search(at(min(1.0, _PYRAMID_STEP * factor)), photo)))
        candidates = np.concatenate(found)
        return Detections(*map(torch.from_numpy, merge_boxes(candidates[:, :4], candidates[:, 4])))

    def _search(self, level: Tensor, photo: Photo, quarter_turns: int = 0) -> Generator[Tensor, Cells, np.ndarray]:
        """Boxes in the photo's pixels with their scores (N, 5), from one level turned anticlockwise."""
        turned = level.rot90(quarter_turns, (2, 3)) if quarter_turns else level
        sides, extent = np.array(turned.shape[:1:-1]), np.array(level.shape[:1:-1])
        padding = [int(margin) for side in sides for margin in (_MARGIN_PX, _MARGIN_PX + -side % 16)]
        scores, boxes = yield nn.functional.pad(turned, padding, value=crops.PADDING)
        kept = scores > self.threshold
        corners = boxes[kept].reshape(-1, 2, 2) - _MARGIN_PX - (sides - 1) / 2
        corners = crops.transform(crops.crop_affine(np.zeros(2), 1, 1, -90 * quarter_turns), corners) + (extent - 1) / 2
        corners = crops.transform(crops.scaling(*(photo.pixels.shape[1::-1] / extent)), np.sort(corners, 1))
        return np.column_stack([corners.reshape(-1, 4), scores[kept]])
