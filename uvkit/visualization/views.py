"""A head from any side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from uvkit.geometry.camera import orbit_camera
from uvkit.geometry.crops import bounds
from uvkit.geometry.shading import render
from uvkit.interfaces import Renderer
from uvkit.structures import TexturedMesh

BACKGROUND = 235


def views(
    renderer: Renderer,
    mesh: TexturedMesh,
    yaws_deg: Sequence[float],
    size: int,
    supersampling: int = 2,
    two_sided: bool = True,
) -> Iterator[np.ndarray]:
    """Unlit 8-bit pictures (size, size, 3), all at one scale that shows the whole head."""
    low, high = bounds(mesh.vertices)
    large, texture = size * supersampling, mesh.texture
    while len(texture) > 2 * large:  # sampling a finer texture would alias
        texture = cv2.resize(texture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    mesh = replace(mesh, vertices=mesh.vertices - (low + high) / 2, texture=texture)
    for camera in orbit_camera(
        torch.tensor([[yaw, 0.0, 0.0] for yaw in yaws_deg]), large, 1.12 * float((high - low).max())
    ):
        picture, covered = render(renderer, mesh, camera, (large, large), two_sided)
        picture = cv2.copyTo(picture, covered.view(np.uint8), np.full_like(picture, BACKGROUND))
        yield cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
