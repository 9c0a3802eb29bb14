"""Symmetry and gradient-domain blending."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from uvkit.completers.mirror.interior import Interior
from uvkit.completers.mirror.skin import Chart, complete_skin
from uvkit.errors import ConfigError
from uvkit.geometry import maps
from uvkit.geometry.device import resident
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.registry import COMPLETERS
from uvkit.structures import Fit, FullUV, Observation, PartialUV, Photo


@COMPLETERS.register_module(name="mirror")
class MirrorCompleter(Completer):
    """Keeps what was seen, mirrors it onto the other side, and carries skin and hair smoothly over the rest.

    `relight_rim` gives skin that was seen at a glancing angle the colour of the skin inside it.
    """

    def __init__(self, head_model: HeadModel, renderer: Renderer, relight_rim: bool = True) -> None:
        super().__init__()
        self.layout_id, self.relight_rim = head_model.layout.id, relight_rim
        self.skin_rows, self.chart = head_model.skin_rows, Chart.of(head_model, renderer)
        self.interior = lru_cache(1)(lambda shape: Interior.of(head_model, renderer, shape))

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        return self.complete(observation.partial, seed)

    def each(self, photos: Sequence[Photo], partial: PartialUV, fit: Fit, *, seed: int) -> FullUV:
        return self.complete(partial, seed)

    def complete(self, partial: PartialUV, seed: int, likely_eyes: Tensor | None = None) -> FullUV:
        """`likely_eyes` (B, 2, 3) are the colours of eyes that the photos may not show."""
        if partial.layout_id != self.layout_id:
            raise ConfigError(f"the map is in UV layout {partial.layout_id}, and the completer in {self.layout_id}")
        texture = partial.texture.detach().float().contiguous(memory_format=torch.channels_last)
        visibility, size = partial.visibility.detach().float().contiguous(), texture.shape[2]
        full, rows, chart = torch.empty_like(texture), self.skin_rows(size), resident(self.chart, texture.device)
        skin, strip = (..., slice(rows), slice(None)), (..., slice(rows, None), slice(None))
        if partial.hair is None:
            hair = maps.resize(chart.scalp, (rows, size)).expand(len(texture), -1, -1, -1)
        else:
            hair = partial.hair.float()[skin]
        colour = complete_skin(texture[skin], visibility[skin], hair, chart, seed, self.relight_rim, full[skin])
        interior = resident(self.interior((size - rows, size)), texture.device)
        interior.complete(texture[strip], visibility[strip], colour, likely_eyes, full[strip])
        # An OBJ's texture repeats, so the crown is filtered together with the bottom margin.
        full[:, :, -max(1, size // 512) :] = full[:, :, :1].clone()
        return FullUV(full, self.layout_id)
