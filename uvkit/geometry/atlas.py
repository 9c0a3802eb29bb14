"""Which point of the mesh each texel shows."""

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.device import resident
from uvkit.geometry.shading import interpolate, spread, uv_to_texels
from uvkit.interfaces import Renderer
from uvkit.structures import Fragments, UVLayout


def nearest_true(mask: np.ndarray) -> np.ndarray:
    """For each pixel, the flat index of the nearest pixel of a mask that is not empty."""
    _, labels = cv2.distanceTransformWithLabels((~mask).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return np.flatnonzero(mask)[labels.astype(np.intp) - 1]


class Atlas:
    """A layout rasterised at `size`². A texel between the charts repeats the nearest one inside, so no seam shows."""

    def __init__(self, renderer: Renderer, layout: UVLayout, size: int) -> None:
        self.layout, self.size = layout, size
        flat = np.c_[uv_to_texels(layout.uv.astype(np.float64), size), np.ones(len(layout.uv))]
        drawn = renderer.rasterise(torch.from_numpy(flat)[None], layout.uv_triangles, (size, size))
        face, barycentric = drawn.face.numpy(force=True)[0], drawn.barycentric.numpy(force=True)[0]
        self.covered = face >= 0
        gutter = np.flatnonzero(~self.covered)
        source = nearest_true(self.covered).ravel()[gutter]
        face.ravel()[gutter] = face.ravel()[source]
        barycentric.reshape(-1, 3)[gutter] = barycentric.reshape(-1, 3)[source]
        self.face, self.barycentric = face, barycentric
        self.fragments = Fragments(torch.from_numpy(face)[None], torch.from_numpy(barycentric)[None], drawn.depth.cpu())

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Vertex values (V,) or (V, C) at each texel."""
        texels = interpolate(self.fragments, self.layout.triangles, values.reshape(len(values), -1))
        return texels.reshape(self.size, self.size, *values.shape[1:])

    def maps(self, values: Tensor) -> Tensor:
        """Vertex values (B, V, C) as maps (B, C, size, size) on their device."""
        return spread(values, self.layout.triangles, resident(self.fragments, values.device))
