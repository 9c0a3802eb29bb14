"""Which pixels of a photo may go into the texture."""

import cv2
import numpy as np
import torch

from uvkit.geometry.camera import project
from uvkit.geometry.closeup import CloseUp
from uvkit.geometry.matting import sharpen
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.shading import interpolate
from uvkit.interfaces import HeadModel
from uvkit.structures import Masks

_OPEN_MOUTH_M2 = 30e-6
_MATTING_BAND_M = 0.012
_LASHES_M = np.array([[0, 0.005, 0.008]] * 2 + [[0, -0.002, 0.005]] * 2)  # from two upper and two lower lid points
_TURNED_VIEW, _SIDE_VIEW, _BEFORE_PROFILE = (0.2, 0.4), (0.6, 0.8), (0.94, 0.86)  # sines of the yaw
_HINT = 0.15  # of the visibility, which leaves a texel no more than a hint
_SIDE_OF_TEETH = 0.3  # of the visibility; they smear along the stand-ins, and only give those their colour
_STEP_M, _EDGE_M = 0.007, 0.002  # a step in depth that is an edge, and how far the fit may misplace it
_FADE_M = 0.001  # trust rises over this distance at the head's edge


class Trust:
    """Keeps out the background, occluders, and what the photo shows a little away from where the fit has it."""

    def __init__(self, head_model: HeadModel) -> None:
        self.head_model, regions = head_model, head_model.regions
        self.lips_and_mouth = np.c_[regions["lips"] * regions["skin"], regions["teeth"] + regions["mouth"]]

    def __call__(self, view: CloseUp, masks: Masks | None, footprint: float) -> np.ndarray:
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
        drawn = interpolate(view.fragments, view.triangles, self.lips_and_mouth) > 0.5
        lips, opening = drawn[..., 0], np.ascontiguousarray(drawn[..., 1])
        trust[self._teeth_on_lips(view, lips, opening.view(np.uint8))] = 0
        turned = view.camera.R[0, 2, 0].abs().numpy()
        if (share := smoothstep(turned, *_TURNED_VIEW) * smoothstep(turned, *_BEFORE_PROFILE)) > 0:
            trust *= 1 - (1 - _HINT) * share * self._behind_edges(view) * ~opening
        if (share := smoothstep(turned, *_SIDE_VIEW)) > 0:
            trust *= 1 - (1 - _HINT) * share * self._behind_lashes(view)
            trust[opening] *= 1 - (1 - _SIDE_OF_TEETH) * share
        return cv2.merge([trust * smoothstep(hair_share, 0.7, 0.4), trust, hair_share])

    def _behind_edges(self, view: CloseUp) -> np.ndarray:
        """Skin just behind the edge of the nose, the chin or an ear. A slight misfit would paint that edge on it."""
        depth, reach = np.minimum(view.depth, np.float32(1e6)), 2 * round(_EDGE_M * view.pixels_per_metre) + 1
        step, drop = (depth - cv2.erode(depth, np.ones((side, side), np.uint8)) > _STEP_M for side in (3, reach))
        near = cv2.dilate((step & view.covered).view(np.uint8), np.ones((reach, reach), np.uint8))
        return np.minimum(1.5 * cv2.blur((near & drop).astype(np.float32), (3, 3)), 1)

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

    def _teeth_on_lips(self, view: CloseUp, lips: np.ndarray, opening: np.ndarray) -> np.ndarray:
        """Where the fitted lips overlap the photo's teeth, which are paler and brighter than any lip."""
        found = np.zeros_like(opening)
        if opening.sum() > _OPEN_MOUTH_M2 * view.pixels_per_metre**2 and lips.any():
            red, green = view.picture[lips, :2].T + np.float32(1)
            redness = 1 - green / red
            found[lips] = (redness < 0.55 * np.median(redness)) & (green > 1.25 * np.median(green))
            found[cv2.dilate(opening, np.ones((7, 7), np.uint8)) == 0] = 0
        return cv2.dilate(found, np.ones((3, 1), np.uint8)).view(bool) & lips
