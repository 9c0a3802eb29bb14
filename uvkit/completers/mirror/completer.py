"""Symmetry and gradient-domain blending."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from uvkit.completers.mirror.interior import Interior
from uvkit.completers.mirror.skin import complete_skin
from uvkit.errors import ConfigError
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.registry import COMPLETERS
from uvkit.structures import FullUV, Observation, PartialUV

_COARSE_SIZE = 256  # smooth fields are solved at this size of atlas, whatever the texture's


@COMPLETERS.register_module(name="mirror")
class MirrorCompleter(Completer):
    """Keeps what was seen, mirrors it onto the other side, and carries skin and hair smoothly over the rest.

    `relight_rim` gives skin that was seen at a glancing angle the colour of the skin inside it.
    """

    def __init__(self, head_model: HeadModel, renderer: Renderer, relight_rim: bool = True) -> None:
        super().__init__()
        self.layout_id, self.relight_rim = head_model.layout.id, relight_rim
        self.skin_rows = head_model.skin_rows
        atlas = Atlas(renderer, head_model.layout, _COARSE_SIZE)
        rows = self.skin_rows(_COARSE_SIZE)
        self.regions = {name: atlas.spread(values)[:rows] for name, values in head_model.regions.items()}
        # A profile hides the middle of the face. From the nose down, the features run straight across it.
        x, y, z = atlas.spread(head_model.mean.numpy())[:rows].transpose(2, 0, 1)
        nose_tip = head_model.mean[head_model.landmarks_68[30], 1].item()
        self.regions["middle"] = smoothstep(np.abs(x), 0.03, 0.02) * (z > 0.06)
        self.regions["muzzle"] = self.regions["middle"] * smoothstep(y, nose_tip + 0.02, nose_tip)
        # The material is unlit, so an ear in flat colour would vanish against the head.
        self.regions["shade"] = 1 - 0.75 * (1 - self.regions["open_to_light"]) * smoothstep(np.abs(x), 0.055, 0.065)
        self.interior = lru_cache(1)(lambda shape: Interior(head_model, renderer, shape))

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        return self.complete(observation.partial, seed, [None] * len(observation))

    def complete(self, partial: PartialUV, seed: int, likely_eyes: Sequence[np.ndarray | None]) -> FullUV:
        """`likely_eyes` are, for each face, the colours of eyes that the photo may not show."""
        if partial.layout_id != self.layout_id:
            raise ConfigError(f"the map is in UV layout {partial.layout_id}, and the completer in {self.layout_id}")
        textures, visibilities = (
            partial.texture.permute(0, 2, 3, 1).numpy(force=True),
            partial.visibility[:, 0].numpy(force=True),
        )
        full: np.ndarray = np.empty(textures.shape, np.float32)
        rows = self.skin_rows(full.shape[1])
        for i, (texture, visibility) in enumerate(zip(textures, visibilities, strict=True)):
            if partial.hair is None:
                hair = resize(self.regions["scalp"], visibility[:rows].shape)
            else:
                hair = partial.hair[i, 0, :rows].numpy(force=True)
            skin_colour = complete_skin(
                texture[:rows], visibility[:rows], hair, self.regions, seed, self.relight_rim, full[i, :rows]
            )
            full[i, rows:] = self.interior(visibility[rows:].shape).complete(
                texture[rows:], visibility[rows:], skin_colour, likely_eyes[i]
            )
        # An OBJ's texture repeats, so the crown is filtered together with the bottom margin.
        full[:, -max(1, full.shape[1] // 512) :] = full[:, :1]
        return FullUV(torch.from_numpy(full).permute(0, 3, 1, 2), self.layout_id)
