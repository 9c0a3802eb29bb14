"""The subdivided head: its triangles, its symmetry, and the places on it that its topology fixes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from uvkit.baking.makehuman import ControlMesh, Part
from uvkit.baking.subdivision import catmull_clark
from uvkit.geometry.mesh import adjacency

# Edge loops, counted outwards from the lining of the eyes or of the mouth.
LID_LOOP, INNER_LIP_LOOP, MOUTH_CORNER_LOOP, OUTER_LIP_LOOP = 6, 4, 11, 13


@dataclass(frozen=True)
class Surface:
    subdivision: csr_array
    vertices: np.ndarray  # of MakeHuman's base shape
    mirror: np.ndarray
    triangles: np.ndarray  # those of the head's left (+X), then their twins in the same order
    parts: np.ndarray  # of each triangle
    eye_loops: np.ndarray  # for each vertex, its edge loop
    mouth_loops: np.ndarray

    @classmethod
    def subdivide(cls, control: ControlMesh) -> "Surface":
        subdivision, quads = catmull_clark(control.quads, len(control.vertices))
        vertices, parts = subdivision @ control.vertices, np.repeat(control.parts, 4)
        mirror = KDTree(vertices).query(vertices * [-1, 1, 1])[1]
        if (mirror[mirror] != np.arange(len(mirror))).any():
            raise ValueError("the base mesh is not symmetric")
        left = vertices[quads, 0].mean(1) > 0
        half = np.r_[quads[left][:, [0, 1, 2]], quads[left][:, [0, 2, 3]]]
        neighbours = adjacency(quads, len(vertices))
        eye_loops, mouth_loops = (
            dijkstra(neighbours, indices=np.intersect1d(quads[parts == p], quads[parts == Part.SKIN]), min_only=True)
            for p in (Part.SOCKETS, Part.MOUTH)
        )
        triangles = np.r_[half, mirror[half][:, ::-1]]
        return cls(subdivision, vertices, mirror, triangles, np.tile(parts[left], 4), eye_loops, mouth_loops)

    def member(self, *parts: Part) -> np.ndarray:
        """Whether each vertex belongs to one of the parts."""
        return np.isin(np.arange(len(self.vertices)), self.triangles[np.isin(self.parts, parts)])

    def arcs(self, loops: np.ndarray, loop: int, left_only: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The upper and the lower arc of an edge loop, each from its corner at -X to its corner at +X."""
        ids = np.flatnonzero((loops == loop) & self.member(Part.SKIN) & ((self.vertices[:, 0] > 0) | (not left_only)))
        x = self.vertices[ids, 0]
        steps = adjacency(self.triangles, len(self.vertices))[ids][:, ids]
        order = [int(x.argmin())]
        while following := [i for i in steps[[order[-1]]].indices if i not in order]:
            order.append(following[0])
        turn = order.index(int(x.argmax()))
        first, second = ids[order[: turn + 1]], ids[[order[0], *order[: turn - 1 : -1]]]
        return (first, second) if self.vertices[first, 1].mean() > self.vertices[second, 1].mean() else (second, first)

    def along(self, arc: np.ndarray, shares: list[float]) -> list[int]:
        """The vertices at these shares of an arc's width."""
        x = self.vertices[arc, 0]
        return [arc[np.abs(x - x[0] - share * (x[-1] - x[0])).argmin()] for share in shares]

    def contour_landmarks(self) -> np.ndarray:
        """Vertex ids of iBUG points 36 to 67: the eyelids and the lips."""
        upper, lower = self.arcs(self.eye_loops, LID_LOOP, left_only=True)
        left_eye = np.array(self.along(upper, [0, 0.33, 0.69, 1]) + self.along(lower, [0.69, 0.35]))
        upper, lower = self.arcs(self.mouth_loops, OUTER_LIP_LOOP)
        outer = self.along(upper, [0, 0.19, 0.38, 0.5, 0.62, 0.81, 1]) + self.along(
            lower, [0.82, 0.65, 0.5, 0.35, 0.18]
        )
        outer[0], outer[6] = self.arcs(self.mouth_loops, MOUTH_CORNER_LOOP)[0][[0, -1]]
        upper, lower = self.arcs(self.mouth_loops, INNER_LIP_LOOP)
        inner = self.along(upper, [0, 0.34, 0.5, 0.66, 1]) + self.along(lower, [0.66, 0.5, 0.34])
        return np.r_[self.mirror[left_eye[[3, 2, 1, 0, 5, 4]]], left_eye, outer, inner]
