"""From a photo and its fit to the texels that it shows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch.nn.functional import pad

from uvkit.geometry import crops, cutouts, maps
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.closeup import CloseUps
from uvkit.geometry.device import joined, resident
from uvkit.geometry.mesh import smoothstep
from uvkit.interfaces import HeadModel, Renderer
from uvkit.pipelines.look_up import look_up
from uvkit.pipelines.trust import Trust
from uvkit.structures import Fit, Masks, PartialUV, Photo

_TEXELS_PER_METRE = 2.9  # on the face, for each texel of the atlas's side
_BUFFER_PX = 512  # the depth buffer and the masks: about 0.6 mm a pixel
_DEPTH_TOLERANCE_M = 0.001


class Unwrapper:
    """Visibility is how squarely the camera faces a texel, and 0 where it is hidden or shows anything but the head."""

    def __init__(self, head_model: HeadModel, renderer: Renderer) -> None:
        self.head_model, self.renderer = head_model, renderer
        self.atlas = lru_cache(1)(lambda size: Atlas(renderer, head_model.layout, size))
        regions = head_model.regions
        self.trust = Trust(head_model)
        # Teeth and tongue are stand-ins, whose slant says nothing about how well the photo shows the real ones.
        least_facing = np.where(regions["teeth"] + regions["mouth"] > 0.5, 0.5, -1)
        # A fringe, or hair from the temples back, is texture. Across the face, an ear or the throat it is in the way.
        x, y, z = head_model.mean.numpy().T
        brow = y[head_model.landmarks_68[19]]
        behind = smoothstep(
            np.degrees(np.arctan2(np.abs(x), z)), *np.array([[48], [60]]) + 45 * smoothstep(y, 0.01, -0.07)
        )
        hair_belongs = np.maximum(smoothstep(y, brow - 0.014, brow - 0.006), behind) * regions["skin"]
        hair_belongs *= smoothstep(regions["ears"], 0.7, 0.3)
        self.rules = torch.from_numpy(np.stack([least_facing, hair_belongs])).float()

    def __call__(self, photo: Photo, fit: Fit, masks: Masks | None, size: int) -> PartialUV:
        return self.each([photo] * len(fit), fit, masks, size)

    def each(self, photos: Sequence[Photo], fit: Fit, masks: Masks | None, size: int) -> PartialUV:
        """The same, where each face lies in its own photo, on the photos' device."""
        views = CloseUps(self.renderer, self.head_model.layout.triangles, photos, fit, _BUFFER_PX)
        # A photo is read at its own resolution, unless that is several pixels a texel, which would alias.
        scales = np.array([crops.scale_of(affine) for affine in views.from_photo])
        pixels_per_texel = views.pixels_per_metre.numpy(force=True) / scales / (_TEXELS_PER_METRE * size)
        pictures, affines = zip(*map(cutouts.region, photos, views.bounds, pixels_per_texel), strict=True)
        to_picture = np.array(list(map(crops.compose, affines, map(crops.invert, views.from_photo))))
        trust = self.trust(views, masks, np.array([1 / crops.scale_of(affine) for affine in to_picture]))
        (x, y, z), (least_facing, hair_belongs) = views.points.unbind(2), resident(self.rules, views.device)
        vertices = torch.stack([x * z, y * z, z, views.facing.maximum(least_facing), hair_belongs.expand_as(z)], 2)
        depth = maps.dilate(pad(views.depth.clamp(max=1e6), (0, 1, 0, 1)), 2, 2)[..., 1:, 1:] + _DEPTH_TOLERANCE_M
        pixels, layers = look_up(vertices, self.atlas(size), depth, trust, to_picture)
        texture = joined([maps.sample(*pair, "bicubic") for pair in zip(pictures, pixels.split(1), strict=True)])
        visibility, hair = layers.split(1, 1)
        return PartialUV(texture.clamp_(0, 1), visibility, self.head_model.layout.id, None if masks is None else hair)
