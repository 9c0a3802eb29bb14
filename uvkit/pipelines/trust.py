"""Which pixels of a photo may go into the texture."""

import numpy as np
import torch
from torch import Tensor

from uvkit.geometry import maps
from uvkit.geometry.camera import project
from uvkit.geometry.closeup import CloseUps
from uvkit.geometry.device import resident
from uvkit.geometry.matting import sharpen
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.shading import spread
from uvkit.interfaces import HeadModel
from uvkit.structures import Masks

_OPEN_MOUTH_M2 = 30e-6
_MATTING_BAND_M = 0.012
_LASHES_M = torch.tensor([[0, 0.005, 0.008]] * 2 + [[0, -0.002, 0.005]] * 2)  # from two upper and two lower lid points
_TURNED_VIEW, _SIDE_VIEW, _BEFORE_PROFILE = (0.2, 0.4), (0.6, 0.8), (0.94, 0.86)  # sines of the yaw
_HINT = 0.15  # of the visibility, which leaves a texel no more than a hint
_SIDE_OF_TEETH = 0.3  # of the visibility; they smear along the stand-ins, and only give those their colour
_STEP_M, _EDGE_M = 0.007, 0.002  # a step in depth that is an edge, and how far the fit may misplace it
_FADE_M = 0.001  # trust rises over this distance at the head's edge


class Trust:
    """Keeps out the background, occluders, and what the photo shows a little away from where the fit has it."""

    def __init__(self, head_model: HeadModel) -> None:
        regions = head_model.regions
        self.lids = head_model.landmarks_68[36:48].view(2, 6)[:, [1, 2, 4, 5]]
        self.lips_and_mouth = torch.from_numpy(
            np.c_[regions["lips"] * regions["skin"], regions["teeth"] + regions["mouth"]]
        )[None].float()

    def __call__(self, views: CloseUps, masks: Masks | None, footprints: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """For each pixel of the views: how surely it is bare skin, how surely it is head at all, and hair.

        A sample mixes the photo's pixels around it, each `footprints` (B,) wide here, so trust starts that far in.
        """
        usable, hair_share = views.usable() * views.covered, torch.zeros_like(views.depth)
        if masks is not None:
            skin, hair = views.skin_and_hair(masks)
            head = skin + hair
            hair_share = hair / head.clamp(min=1e-3)
            usable *= sharpen(views.pictures, head, _MATTING_BAND_M * views.usual_pixels_per_metre).gt_(0.65)
            usable *= head.gt_(0.5)
        starts, fade = 1.5 * footprints + 1, _FADE_M * views.usual_pixels_per_metre
        inset = maps.distance(usable, float(starts.max()) + fade)
        trust = smoothstep(inset.sub_(torch.from_numpy(starts).to(inset).view(-1, 1, 1, 1)), 0, fade)
        drawn = spread(resident(self.lips_and_mouth, views.device), views.triangles, views.fragments)
        lips, opening = drawn.contiguous().gt_(0.5).split(1, 1)
        # Each rule is skipped where no view needs it.
        if (gaping := maps.total(opening).flatten() > _OPEN_MOUTH_M2 * views.pixels_per_metre**2).any():
            trust *= 1 - gaping.float().view(-1, 1, 1, 1) * self._teeth_on_lips(views, lips, opening)
        turned = views.camera.R[:, 2, 0].abs().view(-1, 1, 1, 1)
        if (share := smoothstep(turned, *_TURNED_VIEW) * smoothstep(turned, *_BEFORE_PROFILE)).any():
            trust.addcmul_(trust * share, self._behind_edges(views) * (1 - opening), value=_HINT - 1)
        if (share := smoothstep(turned, *_SIDE_VIEW)).any():
            trust.addcmul_(trust * share, self._behind_lashes(views), value=_HINT - 1)
            trust.addcmul_(trust * share, opening, value=_SIDE_OF_TEETH - 1)
        return trust * smoothstep(hair_share, 0.7, 0.4), trust, hair_share

    def _behind_edges(self, views: CloseUps) -> Tensor:
        """Skin just behind the edge of the nose, the chin or an ear. A slight misfit would paint that edge on it."""
        depth, reach = views.depth.clamp(max=1e6), 2 * round(_EDGE_M * views.usual_pixels_per_metre) + 1
        step, drop = ((depth - maps.erode(depth, side, side)).gt_(_STEP_M) for side in (3, reach))
        return maps.box(maps.dilate(step * views.covered, reach, reach) * drop, 3, 3).mul_(1.5).clamp_(max=1)

    def _behind_lashes(self, views: CloseUps) -> Tensor:
        """From the side, the lashes stand before the nose, and would be painted on it."""
        behind = torch.zeros_like(views.depth)
        for lid in resident(self.lids, views.device):
            tips = project(views.vertices[:, lid] + resident(_LASHES_M, views.device), views.camera)
            roots = views.points[:, lid]
            zone = maps.hulls(torch.cat([tips, roots], 1)[..., :2].numpy(force=True), behind.shape[2:], views.device)
            behind.addcmul_(zone, smoothstep(views.depth - roots[:, :2, 2].amax(1).view(-1, 1, 1, 1), 0.005, 0.008))
        return maps.box(maps.dilate(behind.clamp_(0, 1), 3, 3), 3, 3)

    def _teeth_on_lips(self, views: CloseUps, lips: Tensor, opening: Tensor) -> Tensor:
        """Where the fitted lips overlap the photo's teeth, which are paler and brighter than any lip."""
        red, green = (views.pictures[:, :2].contiguous() + 1 / 255).split(1, 1)
        redness = 1 - green / red
        usual_redness, usual_green = (maps.median(each, lips, 3) for each in (redness, green))
        found = lips * redness.lt_(0.55 * usual_redness) * maps.above(green, 1.25 * usual_green)
        return maps.dilate(found * maps.dilate(opening, 7, 7), 3, 1) * lips
