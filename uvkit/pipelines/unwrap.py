"""From a photo and its fit to the texels that it shows."""

from functools import lru_cache

import cv2
import numba
import numpy as np
import torch

from uvkit.geometry import crops
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import project
from uvkit.geometry.closeup import CloseUp
from uvkit.geometry.matting import sharpen
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import sample
from uvkit.geometry.shading import interpolate
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures import Fit, Masks, PartialUV, Photo

_TEXELS_PER_METRE = 2.9  # on the face, for each texel of the atlas's side
_BUFFER_PX = 512  # the depth buffer and the masks: about 0.6 mm a pixel
_DEPTH_TOLERANCE_M = 0.001
_OPEN_MOUTH_M2 = 30e-6
_MATTING_BAND_M = 0.012
_LASHES_M = np.array([[0, 0.005, 0.008]] * 2 + [[0, -0.002, 0.005]] * 2)  # from two upper and two lower lid points
_SIDE_VIEW = (0.6, 0.8)  # sines of the yaw
_BEHIND_LASHES = 0.15  # of the visibility, which leaves a texel no more than a hint
_FADE_M = 0.001  # trust rises over this distance at the head's edge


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
        self.lips_and_mouth = np.c_[regions["lips"] * regions["skin"], regions["teeth"] + regions["mouth"]]
        # Teeth and tongue are stand-ins, whose slant says nothing about how well the photo shows the real ones.
        self.least_facing = np.where(self.lips_and_mouth[:, 1] > 0.5, 0.5, -1)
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
            self._trust(view, masks, crops.scale_of(view.from_photo) / crops.scale_of(to_picture)),
            crops.compose(to_picture, crops.invert(view.from_photo)).astype(np.float32),
            pixels,
            layers,
        )
        return sample(picture / np.float32(255), pixels, 0, cv2.INTER_CUBIC)

    def _trust(self, view: CloseUp, masks: Masks | None, footprint: float) -> np.ndarray:
        """For each pixel of the view: how surely it is bare skin, how surely it is head at all, and hair.

        A sample mixes the photo's pixels around it, each `footprint` wide here, so trust starts that far in.
        """
        usable, hair_share = view.usable() & view.covered, np.zeros_like(view.depth)
        if masks is not None:
            skin, hair = view.skin_and_hair(masks)
            head, hair_share = skin + hair, hair / np.maximum(skin + hair, 1e-3)
            usable &= (head > 0.5) & (sharpen(view.picture, head, _MATTING_BAND_M * view.pixels_per_metre) > 0.65)
        inset = cv2.distanceTransform(usable.view(np.uint8), cv2.DIST_L2, 3) - 1.5 * footprint - 1
        trust = smoothstep(inset, 0, _FADE_M * view.pixels_per_metre)
        trust[self._teeth_on_lips(view)] = 0
        if (turned := view.camera.R[0, 2, 0].abs().item()) > _SIDE_VIEW[0]:
            trust *= 1 - (1 - _BEHIND_LASHES) * smoothstep(
                np.array(turned, np.float32), *_SIDE_VIEW
            ) * self._behind_lashes(view)
        return cv2.merge([trust * smoothstep(hair_share, 0.7, 0.4), trust, hair_share])

    def _behind_lashes(self, view: CloseUp) -> np.ndarray:
        """From the side, the lashes stand before the nose, and would be painted on it."""
        behind = np.zeros_like(view.depth)
        for lid in self.head_model.landmarks_68[36:48].view(2, 6).numpy():
            tips = view.vertices[lid[[1, 2, 4, 5]]] + _LASHES_M
            tips = project(torch.from_numpy(tips).float()[None], view.camera)[0, :, :2].numpy()
            corners = cv2.convexHull(np.r_[tips, view.points[lid[[1, 2, 4, 5]], :2]].round().astype(np.int32))
            zone = cv2.fillConvexPoly(np.zeros(behind.shape, np.uint8), corners, (1,)).view(bool)
            behind[zone] += smoothstep(view.depth[zone] - view.points[lid[1:3], 2].max(), 0.005, 0.008)
        return cv2.blur(cv2.dilate(behind.clip(0, 1), np.ones((3, 3), np.uint8)), (3, 3))

    def _teeth_on_lips(self, view: CloseUp) -> np.ndarray:
        """Where the fitted lips overlap the photo's teeth, which are paler and brighter than any lip."""
        drawn = interpolate(view.fragments, view.triangles, self.lips_and_mouth) > 0.5
        lips, opening = drawn[..., 0], np.ascontiguousarray(drawn[..., 1]).view(np.uint8)
        found = np.zeros_like(opening)
        if opening.sum() > _OPEN_MOUTH_M2 * view.pixels_per_metre**2 and lips.any():
            red, green = view.picture[lips, :2].T + np.float32(1)
            redness = 1 - green / red
            found[lips] = (redness < 0.55 * np.median(redness)) & (green > 1.25 * np.median(green))
            found[cv2.dilate(opening, np.ones((7, 7), np.uint8)) == 0] = 0
        return cv2.dilate(found, np.ones((3, 1), np.uint8)).view(bool) & lips
