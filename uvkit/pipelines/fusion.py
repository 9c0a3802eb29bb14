"""Several partial maps of one person, blended into one."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.atlas import Atlas
from uvkit.geometry.membrane import picture_membrane
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.poisson import integrate
from uvkit.geometry.window import BLACK, SEEN, to_logs
from uvkit.interfaces import HeadModel, Renderer
from uvkit.structures import PartialUV

OTHER_EXPRESSION_M = 0.002  # the mean shift of the lips from which a view shows another expression
OTHER_EXPRESSION_SAY = 0.5  # how much such a view counts
# In the logarithm. Lamps that are stronger on one side pass for less, and evening that out would darken a cheek.
_OTHER_EXPOSURE = (0.15, 0.3)
_LEAD, _LEAD_ON_FEATURES = 1.1, 1.7  # how much the first view is favoured; no seam should cross an eye or the lips


def lips_apart(head_model: HeadModel, expressions: Tensor) -> Tensor:
    """For each pair (N, N) of expressions (N, E), the mean distance in metres between their lips."""
    lips = torch.tensordot(expressions, head_model.expression_basis[:, head_model.landmarks_68[48:]], 1)
    return (lips[:, None] - lips).norm(dim=3).mean(2)


def _exposures(logs: np.ndarray, visibility: np.ndarray) -> np.ndarray:
    """For each view, the offset (3,) that gives it the first one's exposure and white balance.

    Views are compared where they face the skin equally, and each follows the one that it shares the most with.
    """
    alike = (np.minimum(visibility[:, None], visibility) > 0.4) & (np.abs(visibility[:, None] - visibility) < 0.2)
    shared, offsets, done = alike.sum((2, 3)), np.zeros((len(logs), 3), np.float32), np.arange(len(logs)) == 0
    while (links := shared * np.outer(done, ~done)).max() > 20:
        old, new = np.unravel_index(links.argmax(), links.shape)
        offsets[new], done[new] = offsets[old] + np.median((logs[old] - logs[new])[alike[old, new]], 0), True
    return offsets


class Fuser:
    """Each texel takes its gradients from the view that faces it best, and the Poisson equation joins them.

    Light, which is whatever varies over more than `reach` of the atlas, is averaged over the views by the power
    `favour` of their claims.
    """

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        size: int,
        reach: float = 1 / 40,
        favour: float = 4,
    ) -> None:
        regions, self.reach, self.favour = head_model.regions, reach, favour
        features = np.maximum(np.maximum(regions["lids"], regions["lips"]), 1 - regions["skin"])
        features = cv2.dilate(Atlas(renderer, head_model.layout, size).spread(features), np.ones((size // 40,) * 2))
        self.lead = _LEAD + (_LEAD_ON_FEATURES - _LEAD) * cv2.GaussianBlur(features, (0, 0), size / 100)

    def __call__(self, views: PartialUV, say: Sequence[float] | None = None) -> PartialUV:
        """A batch of one, with the exposure of the first view. `say` scales each view's claim to a texel."""
        if len(views) == 1:
            return views
        visibility, logs = views.visibility[:, 0].numpy(), to_logs(views.texture).permute(0, 2, 3, 1).numpy()
        seen, size = visibility > SEEN, visibility.shape[-1]
        offsets = _exposures(logs[:, ::4, ::4], visibility[:, ::4, ::4])
        needed = smoothstep(np.abs(offsets).max(1, keepdims=True), *_OTHER_EXPOSURE)
        logs = logs + (offsets * needed)[:, None, None]
        claim = np.stack([cv2.GaussianBlur(view, (0, 0), size / 150) for view in visibility]) + visibility / 4
        claim *= seen * np.array(say or [1] * len(views), np.float32)[:, None, None]
        claim[0] *= self.lead
        share = claim**self.favour / np.maximum((claim**self.favour).sum(0), 1e-20)

        def differences(axis: int) -> np.ndarray:
            both = np.minimum(np.delete(claim, 0, axis), np.delete(claim, -1, axis))
            best = np.take_along_axis(np.diff(logs, axis=axis), both.argmax(0)[None, ..., None], 0)[0]
            return best * both.any(0)[..., None]

        anywhere = seen.max(0)
        average = picture_membrane(np.einsum("vyx,vyxc->yxc", share, logs), anywhere)
        colours = np.exp(integrate(differences(1), differences(2), average, self.reach * size)) - BLACK
        texture = torch.from_numpy(colours.clip(0, 1) * anywhere[..., None]).permute(2, 0, 1)[None]
        hair = None if views.hair is None else (views.hair * torch.from_numpy(share)[:, None]).sum(0, keepdim=True)
        best = torch.from_numpy((visibility * seen).max(0))[None, None]
        return PartialUV(texture, best, views.layout_id, hair)
