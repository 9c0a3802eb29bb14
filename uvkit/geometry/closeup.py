"""Fitted heads, their photos and their masks, all in squares of a fixed resolution."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from uvkit.geometry import crops, cutouts, maps
from uvkit.geometry.camera import project, warp_camera
from uvkit.geometry.view import Views
from uvkit.interfaces import Renderer
from uvkit.structures import Fit, Masks, Photo

_MARGIN = 1.08
_USUAL_SPAN_M = 0.31


class CloseUps(Views):
    """Each fit in `size`² pixels around its head, whatever the size of its photo."""

    closed = True

    def __init__(self, renderer: Renderer, triangles: np.ndarray, photos: Sequence[Photo], fit: Fit, size: int) -> None:
        self.photos, self.size = photos, size
        self.usual_pixels_per_metre = size / _USUAL_SPAN_M  # for filters, which have one size for a whole batch
        rows = project(fit.vertices, fit.camera).mT[:, :2]
        self.bounds = torch.stack([rows.amin(2), rows.amax(2)], 1).numpy(force=True)  # (B, 2, 2), in the photos
        self.from_photo = np.array([crops.around(corners, _MARGIN, size) for corners in self.bounds])
        camera = warp_camera(fit.camera, torch.from_numpy(self.from_photo))
        super().__init__(renderer, fit.vertices, triangles, camera, (size, size))

    @cached_property
    def pictures(self) -> Tensor:
        return cutouts.squares(self.photos, self.from_photo, self.size)

    def usable(self) -> Tensor:
        """Where the photos have pixels that are neither transparent nor masked out."""
        usable, steps = np.empty((len(self.photos), 1, self.size, self.size), bool), np.arange(self.size)
        for (out,), photo, to_photo in zip(usable, self.photos, map(crops.invert, self.from_photo), strict=True):
            y, x = (steps * to_photo[axis, axis] + to_photo[axis, 2] for axis in (1, 0))
            height, width = photo.pixels.shape[:2]
            rows, columns = y.clip(1, height - 2), x.clip(1, width - 2)
            np.logical_and((rows == y)[:, None], columns == x, out=out)
            if photo.usable is not None:
                out &= photo.usable[np.ix_(rows.round().astype(int), columns.round().astype(int))]
        return torch.from_numpy(usable.view(np.uint8)).to(self.device).float()

    def skin_and_hair(self, masks: Masks) -> tuple[Tensor, Tensor]:
        pairs = zip(self.from_photo, masks.from_photo.numpy(force=True), strict=True)
        affines = np.array([crops.compose(to_view, crops.invert(to_masks)) for to_view, to_masks in pairs])
        skin, hair = (maps.warp(mask[:, None].float(), affines, self.size) for mask in (masks.skin, masks.hair))
        return skin, hair
