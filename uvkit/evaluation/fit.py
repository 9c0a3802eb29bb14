"""How well a head was fitted. A model gives each photo's `fit`, or None where it found no face."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric
from scipy.spatial import procrustes

from uvkit.geometry.camera import pose_deg, pose_group
from uvkit.geometry.icp import Placement, Surface, face_vertices, find_face, settle
from uvkit.geometry.mesh import vertex_normals
from uvkit.plugins import build
from uvkit.registry import HEAD_MODELS, METRICS
from uvkit.structures import Camera, Fit, Truth

_FAILURE_PERCENT = 10
_SCAN_SCALES = (0.6, 0.8, 1.0, 1.25)


def landmark_error(landmarks_68: np.ndarray | None, truth: Truth) -> float:
    """The mean distance of the marked points, in percent of the truth's scale; infinite for a face that was missed."""
    assert truth.landmarks_68 is not None and truth.scale_px is not None
    if landmarks_68 is None:
        return np.inf
    return float(100 * np.nanmean(np.linalg.norm(landmarks_68 - truth.landmarks_68, axis=1)) / truth.scale_px)


def summarise_errors(errors: Sequence[float]) -> dict[str, float]:
    """The mean leaves out the missed faces; the median and the share of failures count them."""
    return {
        "mean": float(np.mean([error for error in errors if np.isfinite(error)] or [np.nan])),
        "median": float(np.median(errors)),
        "failed_percent": float(100 * np.mean(np.greater(errors, _FAILURE_PERCENT))),
    }


def _true_pose_deg(truth: Truth) -> np.ndarray:
    ahead = torch.tensor([[0.0, 0.0, 1.0]])
    return pose_deg(Camera(torch.eye(3)[None], torch.tensor(truth.rotation)[None], ahead))[0].numpy()


def _means(groups: dict[str, list[float]]) -> dict[str, float]:
    return {name: float(np.mean(values)) for name, values in groups.items()}


class _FitMetric(BaseMetric):
    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results += [
            (sample["fit"], truth) for sample, truth in zip(data_samples, data_batch["truth"], strict=True)
        ]

    @abstractmethod
    def compute_metrics(self, results: list[tuple[Fit | None, Truth]]) -> dict[str, float]: ...


@METRICS.register_module(name="nme")
class NMEMetric(_FitMetric):
    """The normalised mean error of the landmarks in percent, and by pose group where the true pose is known."""

    default_prefix = "nme"

    def compute_metrics(self, results: list[tuple[Fit | None, Truth]]) -> dict[str, float]:
        errors, groups = [], defaultdict[int, list[float]](list)
        for fit, truth in results:
            if truth.landmarks_68 is not None:
                errors.append(landmark_error(None if fit is None else fit.landmarks_68[0].numpy(), truth))
                if truth.rotation is not None:
                    groups[pose_group(_true_pose_deg(truth)[0])].append(errors[-1])
        by_group = {f"mean@{yaw}": summarise_errors(groups[yaw])["mean"] for yaw in sorted(groups)}
        return summarise_errors(errors) | by_group


@METRICS.register_module(name="pose")
class PoseMetric(_FitMetric):
    """The share of faces found, mean absolute errors in degrees, and the mean size of yaw in each group of views."""

    default_prefix = "pose"

    def compute_metrics(self, results: list[tuple[Fit | None, Truth]]) -> dict[str, float]:
        values = defaultdict[str, list[float]](list)
        for fit, truth in results:
            values["found_percent"].append(100 * (fit is not None))
            if fit is None:
                continue
            pose = pose_deg(fit.camera)[0].numpy()
            if truth.group is not None:
                values[f"yaw@{truth.group}"].append(abs(pose[0]))
            if truth.rotation is not None:
                errors = np.abs((pose - (true := _true_pose_deg(truth)) + 180) % 360 - 180)
                values[f"yaw_error@{pose_group(true[0])}"].append(errors[0])
                for name, error in zip(("yaw", "pitch", "roll"), errors, strict=True):
                    values[f"{name}_error"].append(error)
        return _means(values)


@METRICS.register_module(name="shape")
class ShapeMetric(_FitMetric):
    """Mean distances over the face in millimetres, after the best similarity, at the size of the mean head.

    They are from a scan, and between the views of one capture; each with the mean head's beside it.
    """

    default_prefix = "shape"

    def __init__(self, head_model: dict[str, Any]) -> None:
        super().__init__()
        self.head = build(HEAD_MODELS, head_model)
        self.ids = face_vertices(self.head, 1500)
        self.mean = self.head.mean[self.ids].numpy()

    def _apart_mm(self, first: np.ndarray, second: np.ndarray) -> float:
        first, second, _ = procrustes(first, second)  # at unit size
        return float(
            1000 * np.linalg.norm(first - second, axis=1).mean() * np.linalg.norm(self.mean - self.mean.mean(0))
        )

    def _from_scan_mm(self, vertices: np.ndarray, scan: Surface, start: Placement) -> float:
        normals = vertex_normals(vertices, self.head.layout.triangles)[self.ids]
        placement, _, distance = settle(scan, vertices[self.ids], normals, start, 20)
        return float(1000 * distance.mean() / placement.scale)

    def compute_metrics(self, results: list[tuple[Fit | None, Truth]]) -> dict[str, float]:
        values, captures = defaultdict[str, list[float]](list), defaultdict[str, list[np.ndarray]](list)
        scans: dict[str, tuple[Surface, Placement]] = {}
        for fit, truth in results:
            if fit is not None and truth.capture is not None:
                captures[truth.capture].append(self.head.shape(fit.identity)[0, self.ids].numpy())
            if fit is not None and truth.scan is not None:
                if (name := truth.scan.layout.id) not in scans:
                    surface = Surface(truth.scan.vertices, truth.scan.layout.triangles)
                    scans[name] = surface, find_face(self.head, surface, np.eye(3)[None], _SCAN_SCALES)[0]
                    values["mean_head_from_scan_mm"].append(self._from_scan_mm(self.head.mean.numpy(), *scans[name]))
                distance = self._from_scan_mm(fit.vertices[0].numpy(), *scans[name])
                values["from_scan_mm"].append(distance)
                values[f"from_scan_mm@{abs(pose_group(_true_pose_deg(truth)[0]))}"].append(distance)
        for shapes in captures.values():
            values["between_views_mm"] += [self._apart_mm(*pair) for pair in combinations(shapes, 2)]
            values["mean_head_from_views_mm"] += [self._apart_mm(shape, self.mean) for shape in shapes]
        return _means(values)
