"""From a photo and its fit to the texels that it shows."""

from functools import lru_cache

import cv2
import numba
import numpy as np
import torch

from uvkit.geometry import crops
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.closeup import CloseUp
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import sample
from uvkit.interfaces import HeadModel, Renderer
from uvkit.pipelines.trust import Trust
from uvkit.structures import Fit, Masks, PartialUV, Photo

_TEXELS_PER_METRE = 2.9  # on the face, for each texel of the atlas's side
_BUFFER_PX = 512  # the depth buffer and the masks: about 0.6 mm a pixel
_DEPTH_TOLERANCE_M = 0.001


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _look_up(
    face: np.ndarray,
    barycentric: np.ndarray,
    triangles: np.ndarray,
    vertices: np.ndarray,
    depth: np.ndarray,
    maps: np.ndarray,
    to_picture: np.ndarray,
    pixels: np.ndarray,
    out: np.ndarray,
) -> None:
    """`vertices` hold x z, y z, z, facing and whether hair belongs; `maps` hold trust without hair, with it, and hair.

    `depth` is the farthest that may be seen between a pixel and its three neighbours to the right and below.
    Each seen texel gets its place in the picture in `pixels`, and its visibility and hair in `out`.
    """
    zero, one = np.float32(0), np.float32(1)
    height, width = depth.shape
    towards = np.empty(len(triangles), np.bool_)
    for t in range(len(triangles)):
        towards[t] = max(vertices[triangles[t, 0], 3], vertices[triangles[t, 1], 3], vertices[triangles[t, 2], 3]) > 0
    for row in range(face.shape[0]):
        pixels[row] = -8
        for column in range(face.shape[1]):
            f = np.uint32(face[row, column])
            if not towards[f]:
                continue
            a, b, c = np.uint32(triangles[f, 0]), np.uint32(triangles[f, 1]), np.uint32(triangles[f, 2])
            u, v, w = barycentric[row, column, 0], barycentric[row, column, 1], barycentric[row, column, 2]
            facing = u * vertices[a, 3] + v * vertices[b, 3] + w * vertices[c, 3]
            z = u * vertices[a, 2] + v * vertices[b, 2] + w * vertices[c, 2]
            x = (u * vertices[a, 0] + v * vertices[b, 0] + w * vertices[c, 0]) / z
            y = (u * vertices[a, 1] + v * vertices[b, 1] + w * vertices[c, 1]) / z
            if not ((facing > 0) & (z > 0) & (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)):
                continue
            i, j = np.uint32(y), np.uint32(x)
            if z > depth[i, j]:
                continue
            below, right, down, across = np.uint32(i + 1), np.uint32(j + 1), y - np.float32(i), x - np.float32(j)
            p, q, r, s = (one - down) * (one - across), (one - down) * across, down * (one - across), down * across
            bare = p * maps[i, j, 0] + q * maps[i, right, 0] + r * maps[below, j, 0] + s * maps[below, right, 0]
            haired = p * maps[i, j, 1] + q * maps[i, right, 1] + r * maps[below, j, 1] + s * maps[below, right, 1]
            belongs = u * vertices[a, 4] + v * vertices[b, 4] + w * vertices[c, 4]
            visibility = facing * (bare + belongs * (haired - bare))
            if visibility > zero:
                hair = p * maps[i, j, 2] + q * maps[i, right, 2] + r * maps[below, j, 2] + s * maps[below, right, 2]
                out[0, row, column], out[1, row, column] = min(visibility, one), hair
                for k in range(2):
                    pixels[row, column, k] = to_picture[k, 0] * x + to_picture[k, 1] * y + to_picture[k, 2]


class Unwrapper:
    """Visibility is how squarely the camera faces a texel, and 0 where it is hidden or shows anything but the head."""

    def __init__(self, head_model: HeadModel, renderer: Renderer) -> None:
        self.head_model, self.renderer = head_model, renderer
        self.atlas = lru_cache(1)(lambda size: Atlas(renderer, head_model.layout, size))
        regions = head_model.regions
        self.trust = Trust(head_model)
        # Teeth and tongue are stand-ins, whose slant says nothing about how well the photo shows the real ones.
        self.least_facing = np.where(self.trust.lips_and_mouth[:, 1] > 0.5, 0.5, -1)
        # A fringe, or hair from the temples back, is texture. Across the face, an ear or the throat it is in the way.
        x, y, z = head_model.mean.numpy().T
        brow = y[head_model.landmarks_68[19]]
        behind = smoothstep(
            np.degrees(np.arctan2(np.abs(x), z)), *np.array([[48], [60]]) + 45 * smoothstep(y, 0.01, -0.07)
        )
        self.hair_belongs = np.maximum(smoothstep(y, brow - 0.014, brow - 0.006), behind) * regions["skin"]
        self.hair_belongs *= smoothstep(regions["ears"], 0.7, 0.3)

    def __call__(self, photo: Photo, fit: Fit, masks: Masks | None, size: int) -> PartialUV:
        texture, layers = (
            np.empty((len(fit), size, size, 3), np.float32),
            np.zeros((len(fit), 2, size, size), np.float32),
        )
        for i in range(len(fit)):
            colours = self._unwrap(photo, fit[i], None if masks is None else masks[i], layers[i])
            colours.clip(0, 1, out=texture[i])
        visibility, hair = torch.from_numpy(layers).split(1, 1)
        planes = torch.from_numpy(texture).permute(0, 3, 1, 2)
        return PartialUV(planes, visibility, self.head_model.layout.id, None if masks is None else hair)

    def _unwrap(self, photo: Photo, fit: Fit, masks: Masks | None, layers: np.ndarray) -> np.ndarray:
        """The colours. Visibility and hair go into `layers`."""
        size = layers.shape[1]
        view = CloseUp(self.renderer, self.head_model.layout.triangles, photo, fit, _BUFFER_PX)
        # The photo is read at its own resolution, unless that is several pixels a texel, which would alias.
        pixels_per_texel = view.pixels_per_metre / crops.scale_of(view.from_photo) / (_TEXELS_PER_METRE * size)
        picture, to_picture = crops.region(photo.pixels, view.photo_points, pixels_per_texel)
        atlas, depth = self.atlas(size), view.points[:, 2:]
        pixels = np.empty((size, size, 2), np.float32)
        farthest = cv2.dilate(np.minimum(view.depth, np.float32(1e6)), np.ones((2, 2), np.uint8), anchor=(0, 0))
        _look_up(
            atlas.face,
            atlas.barycentric,
            view.triangles,
            np.column_stack(
                [view.points[:, :2] * depth, depth, np.maximum(view.facing, self.least_facing), self.hair_belongs]
            ).astype(np.float32),
            farthest + np.float32(_DEPTH_TOLERANCE_M),
            self.trust(view, masks, crops.scale_of(view.from_photo) / crops.scale_of(to_picture)),
            crops.compose(to_picture, crops.invert(view.from_photo)).astype(np.float32),
            pixels,
            layers,
        )
        return sample(picture / np.float32(255), pixels, 0, cv2.INTER_CUBIC)
