"""The mean head and the identity space: MakeHuman's targets, mixed so that they follow ICT-FaceKit's heads."""

from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

from uvkit.baking.makehuman import ControlMesh, Part
from uvkit.baking.surface import INNER_LIP_LOOP, LID_LOOP, Surface
from uvkit.geometry.mesh import vertex_normals

_ICT_SKIN_VERTICES = 11248
_IBUG_MIRROR = [*range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1)]
_TARGET_SPREAD = 0.08  # how much of each target is left free beyond what ICT-FaceKit explains


class Registration:
    """Our head laid on ICT-FaceKit's mean, by point-to-plane ICP in the space of the targets."""

    def __init__(self, control: ControlMesh, surface: Surface, ict_file: Path) -> None:
        self.control, self.surface = control, surface
        with np.load(ict_file) as ict:
            triangles, self.ict_landmarks = ict["triangles"], ict["landmarks_68"]
            ict_mean, self.ict_basis = ict["mean"] / 100, ict["identity"].astype(np.float64) / 100
        self.contour = surface.contour_landmarks()
        shift = (surface.vertices[self.contour] - ict_mean[self.ict_landmarks[36:]]).mean(0) * [0, 1, 1]
        self.ict = trimesh.Trimesh(ict_mean + shift, triangles[triangles.max(1) < _ICT_SKIN_VERTICES], process=False)

        # Beside the targets: shifts, and stretches and a tilt that keep the symmetry.
        x, y, z = control.vertices.T
        o, step = np.zeros_like(x), np.full_like(x, 0.1)
        affine = [(step, o, o), (o, step, o), (o, o, step), (x, o, o), (o, y, o), (o, o, z), (o, -z, y)]
        self.targets = np.array([*control.identity.values(), *(np.stack(field, 1) / 2 for field in affine)])
        self.fine = (surface.subdivision @ self.targets.transpose(1, 2, 0).reshape(len(x), -1)).reshape(
            len(surface.vertices), 3, -1
        )
        outer = surface.member(Part.SKIN) & (surface.eye_loops > LID_LOOP) & (surface.mouth_loops > INNER_LIP_LOOP + 2)
        self.samples = np.flatnonzero(outer[: len(x)])
        upper, lower = surface.arcs(surface.mouth_loops, INNER_LIP_LOOP)
        self.lips = upper[1:-1], lower[KDTree(surface.vertices[lower, :1]).query(surface.vertices[upper[1:-1], :1])[1]]

        self.mix = np.zeros(len(self.targets))
        for _ in range(8):
            rows, nearest, _, metric = self._correspond()
            wanted = [
                (metric @ (nearest - surface.vertices[self.samples])[..., None]).ravel(),
                6 * (self.ict.vertices[self.ict_landmarks[36:60]] - surface.vertices[self.contour[:24]]).ravel(),
                10 * (surface.vertices[self.lips[1], 1] - surface.vertices[self.lips[0], 1]),
            ]
            self.mix = self._solve(rows, np.concatenate(wanted), stiffness=0.012)

    @property
    def fine_mean(self) -> np.ndarray:
        return self.surface.vertices + self.fine @ self.mix

    def _correspond(self) -> tuple[np.ndarray, ...]:
        """The rows of the least-squares problem, and each sample's nearest point, its triangle and its weighting."""
        mean = self.fine_mean
        nearest, distance, faces = trimesh.proximity.closest_point(self.ict, mean[self.samples])
        normals = self.ict.face_normals[faces]
        agree = (normals * vertex_normals(mean, self.surface.triangles)[self.samples]).sum(1) > 0.6
        weight = agree / np.hypot(1, distance / 0.004)
        metric = weight[:, None, None] * (0.15 * np.eye(3) + 0.85 * normals[:, :, None] * normals[:, None])
        rows = [
            (metric @ self.fine[self.samples]).reshape(-1, len(self.mix)),
            6 * self.fine[self.contour[:24]].reshape(-1, len(self.mix)),
            10 * (self.fine[self.lips[0], 1] - self.fine[self.lips[1], 1]),  # a neutral mouth is shut
        ]
        return np.concatenate(rows), nearest, faces, metric

    @staticmethod
    def _solve(rows: np.ndarray, wanted: np.ndarray, stiffness: float) -> np.ndarray:
        return np.linalg.solve(rows.T @ rows + stiffness**2 * np.eye(rows.shape[1]), rows.T @ wanted)

    def mean(self) -> np.ndarray:
        """The symmetric control mesh."""
        mean = self.control.vertices + np.tensordot(self.mix, self.targets, 1)
        return (mean + mean[self.surface.mirror[: len(mean)]] * [-1, 1, 1]) / 2

    def identity_basis(self, count: int, importance: np.ndarray) -> np.ndarray:
        """Principal components (count, V, 3) of the control mesh, each one standard deviation long."""
        rows, nearest, faces, metric = self._correspond()
        barycentric = trimesh.triangles.points_to_barycentric(self.ict.triangles[faces], nearest)
        moved = np.einsum("sc,kscd->sdk", barycentric, self.ict_basis[:, self.ict.faces[faces]])
        wanted = [
            (metric @ moved).reshape(-1, len(self.ict_basis)),
            6 * self.ict_basis[:, self.ict_landmarks[36:60]].reshape(len(self.ict_basis), -1).T,
            np.zeros((len(self.lips[0]), len(self.ict_basis))),
        ]
        learned = np.tensordot(self._solve(rows, np.concatenate(wanted), stiffness=0.006).T, self.targets, 1)
        # ICT-FaceKit's are adult faces in a smooth space; the targets themselves add children and finer features.
        free = self.targets[: len(self.control.identity)] * _TARGET_SPREAD
        modes = self._shape_only(np.r_[learned, free], importance)
        modes = np.r_[modes, modes[:, self.surface.mirror[: modes.shape[1]]] * [-1, 1, 1]] / np.sqrt(2)
        weighted = (modes * importance[:, None]).reshape(len(modes), -1)
        directions = np.linalg.eigh(weighted @ weighted.T)[1][:, ::-1]
        return np.tensordot(directions[:, :count].T, modes, 1)

    def _shape_only(self, modes: np.ndarray, importance: np.ndarray) -> np.ndarray:
        """Identity must not move, turn or scale the face, or it would trade against the camera."""
        mean = self.mean()
        rigid = np.array(
            [*(np.broadcast_to(axis, mean.shape) for axis in np.eye(3)), *np.cross(np.eye(3)[:, None], mean), mean]
        )
        rigid_rows, mode_rows = ((field * importance[:, None]).reshape(len(field), -1).T for field in (rigid, modes))
        return modes - np.tensordot(np.linalg.lstsq(rigid_rows, mode_rows)[0].T, rigid, 1)

    def landmarks_68(self) -> np.ndarray:
        """Vertex ids: ICT-FaceKit's jaw, brows and nose, and our own eyelids and lips."""
        mean, mirror = self.fine_mean, self.surface.mirror
        wanted = self.ict.vertices[self.ict_landmarks]
        # ICT-FaceKit marks the front of the jaw, and people mark its lower edge. They mark the tip of the chin at its
        # lower edge from the front and at its front from the side, so that point goes between the two.
        lowering = np.exp(-(((np.arange(17) - 8) / 3.5) ** 2))
        lowering[8] = 0.35
        wanted[:17] += lowering[:, None] * [0, -0.003, -0.004]
        ids = []
        for i, twin in enumerate(_IBUG_MIRROR):
            allowed = self.surface.member(Part.SKIN) & ((mirror == np.arange(len(mean))) == (i == twin))
            distance = np.linalg.norm(mean - wanted[min(i, twin)], axis=1)
            nearest = np.where(allowed, distance, np.inf).argmin()
            ids.append(nearest if i <= twin else mirror[nearest])
        return np.r_[ids, self.contour]
