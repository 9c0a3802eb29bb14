"""Carrying a texture from the built-in atlas to another UV layout."""

import cv2
import numpy as np

from uvkit.geometry.atlas import Atlas
from uvkit.geometry.sampling import sample
from uvkit.geometry.shading import uv_to_texels
from uvkit.interfaces import Renderer
from uvkit.structures import NativeMesh

_MOST_UV_PER_METRE, _SLACK_UV = 8, 0.03


def across_seams(vertices: np.ndarray, triangles: np.ndarray, atlas_uv: np.ndarray) -> np.ndarray:
    """Whether each triangle's corners lie on different sides of a cut in the atlas."""
    in_atlas, in_space = (np.ptp(values[triangles], axis=1).max(1) for values in (atlas_uv, vertices))
    return in_atlas > _SLACK_UV + _MOST_UV_PER_METRE * in_space


class Transfer:
    """Reads maps of `size`² in the built-in atlas into the layout of a mesh."""

    def __init__(self, renderer: Renderer, mesh: NativeMesh, size: int) -> None:
        self.texels = None
        if mesh.atlas_uv is not None:
            atlas, triangles = Atlas(renderer, mesh.layout, size), mesh.layout.triangles
            uv, torn = atlas.spread(mesh.atlas_uv), across_seams(mesh.mean, triangles, mesh.atlas_uv)[atlas.face]
            uv[torn] = mesh.atlas_uv[triangles[atlas.face[torn], atlas.barycentric[torn].argmax(1)]]
            self.texels = uv_to_texels(uv, size)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        return maps if self.texels is None else sample(maps, self.texels, order=cv2.INTER_CUBIC)
