"""Meshes as cameras see them."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.camera import project
from uvkit.geometry.maps import below
from uvkit.geometry.mesh import normals_of
from uvkit.geometry.sampling import sample
from uvkit.geometry.shading import draw
from uvkit.interfaces import Renderer
from uvkit.structures import Camera


class Views:
    """Vertices (B, V, 3), each through its camera, in pictures of `size` (height, width), on the vertices' device."""

    closed = False  # whether triangles that face away may be left out

    def __init__(
        self, renderer: Renderer, vertices: Tensor, triangles: np.ndarray, camera: Camera, size: Sequence[int]
    ) -> None:
        self.vertices, self.triangles, self.camera, self.device = vertices, triangles, camera, vertices.device
        self.points = project(vertices, camera)  # pixel x, pixel y and depth
        self.fragments = draw(self.points, renderer, triangles, size, self.closed)
        self.depth, K = self.fragments.depth[:, None], camera.K
        self.pixels_per_metre = (K[:, 0, 0] * K[:, 1, 1] - K[:, 0, 1] * K[:, 1, 0]).abs().sqrt() / camera.t[:, 2]

    @cached_property
    def covered(self) -> Tensor:
        return below(self.depth, torch.inf)

    @cached_property
    def normals(self) -> Tensor:
        """Rows (B, 3, V), in the head frame."""
        return normals_of(self.vertices, self.triangles)

    @cached_property
    def facing(self) -> Tensor:
        """The cosine (B, V) between each vertex's normal and the way to the camera."""
        sight = -self.camera.R.mT @ self.camera.t[..., None] - self.vertices.mT.contiguous()
        return (self.normals * sight).sum(1) * sight.square().sum(1).rsqrt()


class View:
    """One of a batch of views on the CPU, as arrays."""

    def __init__(self, views: Views, index: int = 0) -> None:
        self.views, self.index, self.triangles = views, index, views.triangles
        self.camera, self.fragments = views.camera[index], views.fragments[index]
        self.vertices, self.points = views.vertices[index].numpy(), views.points[index].numpy()
        self.depth, self.covered = views.depth[index, 0].numpy(), self.fragments.face[0].numpy() >= 0
        self.pixels_per_metre = float(views.pixels_per_metre[index])

    @property
    def normals(self) -> np.ndarray:
        return self.views.normals[self.index].T.numpy()

    @property
    def facing(self) -> np.ndarray:
        return self.views.facing[self.index].numpy()

    @cached_property
    def farthest_depth(self) -> np.ndarray:
        """The depth buffer at its farthest round each pixel, so that a slanted surface does not hide itself."""
        return cv2.dilate(self.depth, np.ones((3, 3), np.uint8))

    @cached_property
    def unhidden(self) -> np.ndarray:
        """Whether each vertex is in the picture with nothing before it."""
        return self.points[:, 2] < sample(self.farthest_depth, self.points[:, :2], 0, cv2.INTER_NEAREST) + 0.001


def view_of(
    renderer: Renderer, vertices: np.ndarray, triangles: np.ndarray, camera: Camera, size: Sequence[int]
) -> View:
    """Vertices (V, 3) through a batch of one camera."""
    return View(Views(renderer, torch.from_numpy(vertices)[None].to(camera.K), triangles, camera, size))
