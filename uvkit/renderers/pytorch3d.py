"""PyTorch3D's rasteriser, for those who have built it."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from uvkit.errors import ConfigError
from uvkit.interfaces import Renderer
from uvkit.registry import RENDERERS
from uvkit.renderers.tensor import drawable
from uvkit.structures import Fragments

# Its inside test is strict, so a pixel centre on a shared edge needs this nudge to belong to either triangle.
_NUDGE_PX = (1.3e-4, 0.7e-4)


@RENDERERS.register_module(name="pytorch3d")
class PyTorch3DRenderer(Renderer):
    """PyTorch3D's rasteriser, which has to be installed apart, and is slow on a CPU."""

    def __init__(self, device: str | torch.device = "cpu") -> None:
        if find_spec("pytorch3d") is None:
            raise ConfigError("the renderer 'pytorch3d' needs PyTorch3D; build it from source, or choose cpu or torch")
        self.device = torch.device(device)

    @torch.no_grad()
    def rasterise(self, points: Tensor, triangles: np.ndarray, size: Sequence[int]) -> Fragments:
        from pytorch3d.renderer.mesh.rasterize_meshes import rasterize_meshes
        from pytorch3d.structures import Meshes

        points, faces = points.to(self.device), torch.as_tensor(triangles, device=self.device).long()
        faces = torch.where(drawable(points[:, faces])[0][..., None], faces, 0)
        # Its x points left and its y up, and the shorter side of the picture spans -1 to 1.
        middle = (points.new_tensor([size[1], size[0]]) - 1) / 2 + points.new_tensor(_NUDGE_PX)
        vertices = torch.cat([(middle - points[..., :2]) * 2 / min(size), points[..., 2:]], 2).float()
        face, depth, barycentric, _ = (
            part[:, :, :, 0]
            for part in rasterize_meshes(
                Meshes(vertices, faces),
                tuple(size),
                faces_per_pixel=1,
                max_faces_per_bin=len(triangles),  # a full bin would drop triangles
                perspective_correct=True,
            )
        )
        drawn = face >= 0
        return Fragments(
            torch.where(drawn, face % len(triangles), -1).int(),
            barycentric * drawn[..., None],
            torch.where(drawn, depth, torch.inf),
        )
