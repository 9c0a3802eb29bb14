"""The picture that shows at a glance whether a reconstruction worked."""

import cv2
import numpy as np

from uvkit.geometry import crops
from uvkit.geometry.closeup import CloseUps
from uvkit.geometry.shading import interpolate
from uvkit.geometry.view import View
from uvkit.interfaces import Renderer
from uvkit.structures import Photo, TexturedHead
from uvkit.visualization.views import BACKGROUND, views

_TILE_PX = 320
_YAWS_DEG = (0, -40, 40, 90)
_SUBPIXEL_BITS = 4


def preview(renderer: Renderer, photo: Photo, head: TexturedHead) -> np.ndarray:
    """A row of 8-bit tiles: the photo, the fit over it, and the head from four sides."""
    close_up = CloseUps(renderer, head.mesh.layout.triangles, [photo], head.fit, _TILE_PX)
    view, (from_photo,) = View(close_up), close_up.from_photo
    picture = crops.crop(photo.pixels, from_photo, _TILE_PX, BACKGROUND)
    clay = interpolate(view.fragments, view.triangles, view.facing.clip(0)[:, None] * [200, 215, 240])
    overlay = np.where(view.covered[..., None], cv2.addWeighted(picture, 0.4, clay, 0.6, 0, dtype=cv2.CV_8U), picture)
    for point in crops.transform(from_photo, head.fit.landmarks_68[0].numpy()) * 2**_SUBPIXEL_BITS:
        cv2.circle(overlay, point.round().astype(int), 2**_SUBPIXEL_BITS, (0, 230, 90), -1, cv2.LINE_AA, _SUBPIXEL_BITS)
    return np.hstack(
        [picture, overlay, *views(renderer, head.mesh, _YAWS_DEG, _TILE_PX, supersampling=1, two_sided=False)]
    )
