"""A fitted head, its photo and its masks, all in one square of a fixed resolution."""

from functools import cached_property

import numpy as np
import torch

from uvkit.geometry import crops
from uvkit.geometry.camera import project, warp_camera
from uvkit.geometry.view import View
from uvkit.interfaces import Renderer
from uvkit.structures import Fit, Masks, Photo

_MARGIN = 1.08


class CloseUp(View):
    """The view of a batch of one fit, `size`² pixels around the head, whatever the photo's size."""

    two_sided = False

    def __init__(self, renderer: Renderer, triangles: np.ndarray, photo: Photo, fit: Fit, size: int) -> None:
        self.photo, self.size = photo, size
        self.photo_points = project(fit.vertices, fit.camera)[0, :, :2].numpy()
        self.from_photo = crops.around(self.photo_points, _MARGIN, size)
        camera = warp_camera(fit.camera, torch.from_numpy(self.from_photo)[None])
        super().__init__(renderer, fit.vertices[0].numpy(), triangles, camera, (size, size))

    @cached_property
    def picture(self) -> np.ndarray:
        return crops.crop(self.photo.pixels, self.from_photo, self.size)

    def usable(self) -> np.ndarray:
        """Where the photo has pixels that are neither transparent nor masked out."""
        to_photo, steps = crops.invert(self.from_photo), np.arange(self.size)
        y, x = (steps * to_photo[axis, axis] + to_photo[axis, 2] for axis in (1, 0))
        height, width = self.photo.pixels.shape[:2]
        rows, columns = y.clip(1, height - 2), x.clip(1, width - 2)
        usable = (rows == y)[:, None] & (columns == x)
        if self.photo.usable is not None:
            usable &= self.photo.usable[np.ix_(rows.round().astype(int), columns.round().astype(int))]
        return usable

    def skin_and_hair(self, masks: Masks) -> tuple[np.ndarray, np.ndarray]:
        affine = crops.compose(self.from_photo, crops.invert(masks.from_photo[0].numpy()))
        skin, hair = (crops.crop(mask[0].numpy(), affine, self.size, 0) for mask in (masks.skin, masks.hair))
        return skin, hair
