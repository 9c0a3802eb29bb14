"""One mesh as one camera sees it."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
import torch

from uvkit.geometry.camera import project
from uvkit.geometry.mesh import vertex_normals, without_backs
from uvkit.geometry.sampling import sample
from uvkit.interfaces import Renderer
from uvkit.structures import Camera


class View:
    """Vertices (V, 3) through a batch of one camera, in a picture of `size` (height, width)."""

    two_sided = True

    def __init__(
        self, renderer: Renderer, vertices: np.ndarray, triangles: np.ndarray, camera: Camera, size: Sequence[int]
    ) -> None:
        self.vertices, self.triangles, self.camera = vertices, triangles, camera
        points = project(torch.from_numpy(vertices)[None].to(camera.K), camera)
        self.points = points[0].numpy()  # pixel x, pixel y and depth
        drawn = triangles if self.two_sided else without_backs(self.points, triangles)
        self.fragments = renderer.rasterise(points, drawn, size)
        self.depth = self.fragments.depth.numpy(force=True)[0]
        self.covered = self.fragments.face.numpy(force=True)[0] >= 0
        self.pixels_per_metre = float(camera.K[0, :2, :2].det().abs().sqrt() / camera.t[0, 2])

    @cached_property
    def normals(self) -> np.ndarray:
        """In the head frame."""
        return vertex_normals(self.vertices, self.triangles)

    @cached_property
    def facing(self) -> np.ndarray:
        """The cosine between each vertex's normal and the way to the camera."""
        sight = (-self.camera.t[0] @ self.camera.R[0]).numpy() - self.vertices
        return np.einsum("vk,vk->v", self.normals, sight) / np.sqrt(np.einsum("vk,vk->v", sight, sight))

    @cached_property
    def farthest_depth(self) -> np.ndarray:
        """The depth buffer at its farthest round each pixel, so that a slanted surface does not hide itself."""
        return cv2.dilate(self.depth, np.ones((3, 3), np.uint8))

    @cached_property
    def unhidden(self) -> np.ndarray:
        """Whether each vertex is in the picture with nothing before it."""
        return self.points[:, 2] < sample(self.farthest_depth, self.points[:, :2], 0, cv2.INTER_NEAREST) + 0.001
