"""The teachers' points as targets on our mesh."""

from dataclasses import dataclass

import numpy as np
import torch

from uvkit.fitters.gauss_newton import Solver, Targets
from uvkit.geometry.camera import orbit_camera, project
from uvkit.geometry.view import view_of
from uvkit.interfaces import HeadModel, Renderer
from uvkit.teachers.onnx import OPENSEEFACE_IBUG

Crop = dict[str, np.ndarray]  # a record of `uvkit.labelling.crops`

_FACE_BOX_M = 0.2
# The face mesh's points that are iBUG points too, and those that run along a line that our mesh marks.
_IBUG_OF_MESH = {
    33: 36,
    133: 39,
    362: 42,
    263: 45,
    61: 48,
    0: 51,
    291: 54,
    17: 57,
    13: 62,
    14: 66,
    152: 8,
    4: 30,
    2: 33,
}
_IBUG_OF_MESH |= {160: 37, 158: 38, 153: 40, 144: 41, 385: 43, 387: 44, 373: 46, 380: 47}
_LINES = {
    "lid_line": (7, 163, 144, 145, 153, 154, 155, 246, 161, 160, 159, 158, 157, 173, 249, 390, 373, 374, 380, 381, 382,
                 466, 388, 387, 386, 385, 384, 398),
    "inner_lip_line": (78, 95, 88, 178, 87, 317, 402, 318, 324, 308, 191, 80, 81, 82, 312, 311, 310, 415),
    "outer_lip_line": (146, 91, 181, 84, 314, 405, 321, 375, 185, 40, 39, 37, 267, 269, 270, 409),
}  # fmt: skip
_INNER_LIPS = {82: 61, 13: 62, 312: 63, 317: 65, 14: 66, 87: 67}
_SAME_POINT = (33, 133, 362, 263, 61, 0, 291, 17, 13, 14)
_PUPILS, _MESH_POINTS = (468, 473), 478


def millimetre_px(crops: list[Crop]) -> torch.Tensor:
    """Roughly the pixels (B, 1) to a millimetre of each face."""
    return torch.tensor([[np.ptp(crop["box"].reshape(2, 2), axis=0).max() / _FACE_BOX_M / 1000] for crop in crops])


def stacked(crops: list[Crop], name: str) -> torch.Tensor:
    return torch.from_numpy(np.stack([crop[name] for crop in crops]))


def sparse_targets(solver: Solver, crops: list[Crop], sigma_mm: float) -> Targets:
    """OpenSeeFace's points. Those of the jaw slide along it, and count for less."""
    sigma = torch.from_numpy(np.where(OPENSEEFACE_IBUG < 17, 3, 1) * sigma_mm) * millimetre_px(crops)
    return Targets.isotropic(solver.head_model.landmarks_68[OPENSEEFACE_IBUG], stacked(crops, "sparse_points"), sigma)


def lip_targets(head: HeadModel, crops: list[Crop]) -> Targets:
    """The face mesh's three pairs of points on the inner lips."""
    points = stacked(crops, "mesh_points")[:, list(_INNER_LIPS)]
    return Targets.isotropic(head.landmarks_68[list(_INNER_LIPS.values())], points, torch.ones(points.shape[:2]))


@dataclass(frozen=True)
class FaceMeshMap:
    """The vertex that each of MediaPipe's points stands for, and how closely it follows it."""

    vertex_ids: torch.Tensor
    sigma_mm: torch.Tensor

    def targets(self, crops: list[Crop], looseness: torch.Tensor | float = 1.0) -> Targets:
        sigma = self.sigma_mm * looseness * millimetre_px(crops)
        return Targets.isotropic(self.vertex_ids, stacked(crops, "mesh_points"), sigma)

    @classmethod
    def calibrate(cls, solver: Solver, renderer: Renderer, crops: list[Crop]) -> "FaceMeshMap":
        """Fit near-frontal photos, give each point the vertex that stays nearest to it, and repeat."""
        head = solver.head_model
        ids, sigma = torch.zeros(_MESH_POINTS, dtype=torch.long), torch.full((_MESH_POINTS,), torch.inf)
        ids[list(_IBUG_OF_MESH)], sigma[list(_IBUG_OF_MESH)] = head.landmarks_68[list(_IBUG_OF_MESH.values())], 1.0
        front = view_of(
            renderer, head.mean.numpy(), head.layout.triangles, orbit_camera(torch.zeros(1, 3), 1024), (1024, 1024)
        )
        allowed = np.tile(front.unhidden & (front.facing > 0) & (head.regions["face"] > 0.3), (_MESH_POINTS, 1))
        for line, members in _LINES.items():
            allowed[list(members)] = head.regions[line] > 0.5
        fixed = dict(zip(_PUPILS, head.pupils(), strict=True)) | {i: int(ids[i]) for i in _SAME_POINT}
        for point, vertex in fixed.items():
            allowed[point] = np.arange(len(head.mean)) == vertex
        candidates = torch.from_numpy(np.flatnonzero(allowed.any(0)))
        # Lids and lips matter most to the texture; the teacher's guesses on bare skin merely repeat each other.
        floor = torch.full((_MESH_POINTS,), 2.0)
        floor[[*fixed, *(i for members in _LINES.values() for i in members)]] = 0.5

        result, unit = cls(ids, sigma), millimetre_px(crops)[..., None]
        for looseness in (2.0, 6.0):
            targets = result.targets(crops) + sparse_targets(solver, crops, looseness)
            fit = solver.refine(solver.start(targets), targets, 8).as_fit(head)
            vertices = project(fit.vertices[:, candidates], fit.camera)[..., :2] / unit
            points = stacked(crops, "mesh_points") / unit
            cost = sum(
                torch.cdist(mine.float(), ours.float()).clamp(max=10)
                for mine, ours in zip(points, vertices, strict=True)
            )
            miss, nearest = torch.where(torch.from_numpy(allowed)[:, candidates], cost / len(crops), torch.inf).min(1)
            sigma = floor.hypot(miss)
            sigma[[i for i in range(_PUPILS[0], _MESH_POINTS) if i not in _PUPILS]] = (
                torch.inf
            )  # the rims of the irises
            result = cls(candidates[nearest], sigma)
        return result
