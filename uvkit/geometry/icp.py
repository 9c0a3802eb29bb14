"""Laying a head model on a surface, by iterated closest points."""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy  # loads `spatial` on first use
from scipy.sparse import csr_array

from uvkit.geometry.mesh import vertex_normals
from uvkit.interfaces import HeadModel

NORMAL_M = 0.003  # a unit of difference between two normals counts as this far; it keeps touching lips apart
_CANDIDATES = 10


@dataclass(frozen=True)
class Matches:
    """A point on a surface for each of N queries."""

    faces: np.ndarray  # (N,)
    barycentric: np.ndarray  # (N, 3)
    points: np.ndarray  # (N, 3)
    normals: np.ndarray  # (N, 3)


class Surface:
    """Triangles, anticlockwise from outside, in metres."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.vertices, self.triangles, self.corners = vertices, triangles, vertices[triangles].astype(np.float64)
        self.edges = self.corners[:, 1:] - self.corners[:, :1]
        normals = np.cross(self.edges[:, 0], self.edges[:, 1])
        self.normals = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30)
        self.tree = scipy.spatial.KDTree(np.c_[self.corners.mean(1), NORMAL_M * self.normals])

    def closest(self, points: np.ndarray, normals: np.ndarray, candidates: int = _CANDIDATES) -> Matches:
        """The nearest points that face about the same way."""
        faces = self.tree.query(np.c_[points, NORMAL_M * normals], [*range(1, min(candidates, len(self.corners)) + 1)])[
            1
        ]
        edges, offsets = self.edges[faces], points[:, None] - self.corners[faces, 0]
        along = np.linalg.solve(edges @ edges.mT + 1e-16 * np.eye(2), edges @ offsets[..., None])[..., 0]
        barycentric = np.dstack([1 - along.sum(2), along]).clip(0)
        barycentric /= barycentric.sum(2, keepdims=True)
        found = np.einsum("nkc,nkcd->nkd", barycentric, self.corners[faces])
        costs = ((found - points[:, None]) ** 2 + (NORMAL_M * (self.normals[faces] - normals[:, None])) ** 2).sum(2)
        best = np.arange(len(points)), costs.argmin(1)
        return Matches(faces[best], barycentric[best], found[best], self.normals[faces[best]])

    def weights(self, matches: Matches) -> csr_array:
        """The matrix (N, V) that reads values of the vertices at the matches."""
        starts, shape = np.arange(0, matches.barycentric.size + 1, 3), (len(matches.faces), len(self.vertices))
        return csr_array((matches.barycentric.ravel(), self.triangles[matches.faces].ravel(), starts), shape)


@dataclass(frozen=True)
class Placement:
    """A point x lands at scale R x + shift."""

    scale: float
    rotation: np.ndarray
    shift: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.scale * points @ self.rotation.T + self.shift


def face_vertices(head: HeadModel, count: int) -> np.ndarray:
    """About `count` vertices, spread evenly over the open skin of the face."""
    regions = head.regions
    ids = np.flatnonzero((regions["face"] > 0.8) & (regions["scalp"] < 0.2) & (regions["open_to_light"] > 0.6))
    return ids[np.unique(np.floor(head.mean[ids].numpy() * np.sqrt(count) / 0.26), axis=0, return_index=True)[1]]


def settle(
    surface: Surface,
    points: np.ndarray,
    normals: np.ndarray,
    start: Placement,
    iterations: int,
    basis: np.ndarray | None = None,
    pins: np.ndarray | None = None,
) -> tuple[Placement, np.ndarray, np.ndarray]:
    """Move points (N, 3) onto a surface: the placement, the coefficients of `basis` (K, N, 3), and each distance left.

    The last points are held to `pins` (P, 3), where those are not NaN, in place of their closest points.
    """
    basis = np.zeros((0, *points.shape)) if basis is None else basis
    placement, coefficients = start, np.zeros(len(basis))
    prior = np.r_[np.full(7, 1e-8), np.full(len(basis), 0.0015**2)]
    for iteration in range(iterations + 1):
        placed = placement(points + np.tensordot(coefficients, basis, 1))
        matches = surface.closest(placed, normals @ placement.rotation.T, 3)
        miss = matches.points - placed
        distance = np.linalg.norm(miss, axis=1)
        if iteration == iterations:
            break
        metric = 0.1 * np.eye(3) + 0.9 * matches.normals[:, :, None] * matches.normals[:, None]
        metric /= np.hypot(1, distance / (2 * np.median(distance) + 0.001))[:, None, None]
        if pins is not None:
            held = len(points) - len(pins) + np.flatnonzero(np.isfinite(pins).all(1))
            miss[held], metric[held] = pins[held - len(points)] - placed[held], 2 * np.eye(3)
        arm = placed - (middle := placed.mean(0))
        motions = [*np.cross(np.eye(3)[:, None], arm), *np.broadcast_to(np.eye(3)[:, None], (3, *arm.shape)), arm]
        rows = (metric @ np.dstack([*motions, *(placement.scale * basis @ placement.rotation.T)])).reshape(arm.size, -1)
        pull = rows.T @ (metric @ miss[..., None]).ravel() - prior * np.r_[np.zeros(7), coefficients]
        step = np.linalg.solve(rows.T @ rows + np.diag(prior), pull)
        turn, growth = cv2.Rodrigues(step[:3])[0], np.exp(step[6].clip(-0.05, 0.05))
        shift = growth * turn @ (placement.shift - middle) + middle + step[3:6]
        placement, coefficients = (
            Placement(growth * placement.scale, turn @ placement.rotation, shift),
            coefficients + step[7:],
        )
    return placement, coefficients, distance


def find_face(
    head: HeadModel, surface: Surface, rotations: np.ndarray, scales: tuple[float, ...]
) -> tuple[Placement, float]:
    """Where the mean face lies on a surface, and its mean distance from it, at the head's own size.

    Each start, from `rotations` (N, 3, 3) and `scales`, puts the nose on the surface's foremost point.
    """
    ids, mean = face_vertices(head, 200), head.mean.numpy()
    normals, results = vertex_normals(mean, head.layout.triangles)[ids], []
    for rotation in rotations:
        nose = surface.vertices[(surface.vertices @ rotation[:, 2]).argmax()]
        for scale in scales:
            start = Placement(scale, rotation, nose - scale * rotation @ mean[mean[:, 2].argmax()])
            placement, _, distance = settle(surface, mean[ids], normals, start, 7)
            results.append((placement, float(distance.mean() / placement.scale)))
    return min(results, key=lambda result: result[1])
