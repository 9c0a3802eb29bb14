"""From fits and their complete textures to heads."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from uvkit.errors import ConfigError
from uvkit.geometry.device import as_arrays, as_maps, on_cpu, resident
from uvkit.geometry.transfer import Transfer
from uvkit.interfaces import HeadModel, Renderer
from uvkit.io.images import to_uint8
from uvkit.pipelines.delight import Delighter
from uvkit.structures import Fit, FullUV, NativeMesh, Observation, PartialUV, Photo, Rig, TexturedHead, TexturedMesh


@on_cpu(lambda maps: [to_uint8(picture) for picture in as_arrays(maps)])
def _pictures(maps: Tensor) -> list[np.ndarray]:
    """8-bit arrays (H, W, C), each with memory of its own. They are rounded before they leave the device."""
    return [each.numpy(force=True) for each in (255 * maps).clamp_(0, 255).round_().byte().movedim(1, 3).contiguous()]


class Finisher:
    def __init__(self, head_model: HeadModel, renderer: Renderer, texture_size: int, delight: bool) -> None:
        self.head_model, self.delight = head_model, Delighter(head_model, renderer) if delight else None
        self.offsets = head_model.expression_basis.numpy()  # one array for every head, so that it is encoded once
        self.transfer = lru_cache(1)(lambda native: Transfer(renderer, native, texture_size))

    def __call__(
        self, photos: Sequence[Photo], partial: PartialUV, fit: Fit, full: FullUV, faces_in_photos: Sequence[int]
    ) -> list[TexturedHead]:
        model, textures = self.head_model, full.texture
        if full.layout_id != model.layout.id:
            raise ConfigError(
                f"the completer works in UV layout {full.layout_id}, and the head model in {model.layout.id}"
            )
        neutrals, fit = resident(model, fit.identity.device).shape(fit.identity).numpy(force=True), fit.to("cpu")
        if self.delight:
            seen = map(Observation, partial.to("cpu"), fit, (photo.to("cpu") for photo in photos))
            textures = as_maps(*map(self.delight, as_arrays(textures), seen))
        heads, visibilities = [], _pictures(partial.visibility)
        for i, (face, texture) in enumerate(zip(fit, _pictures(textures), strict=True)):
            mesh = TexturedMesh(model.layout, face.vertices[0].numpy(), texture)
            rig = Rig(neutrals[i], self.offsets, face.expression[0].numpy(), model.expression_names)
            seen_well = visibilities[i][..., 0]
            heads.append(TexturedHead(mesh, rig, seen_well, face, model.id, faces_in_photos[i], lit=bool(self.delight)))
        return heads if model.native is None else [self._on_native_mesh(head, model.native) for head in heads]

    def _on_native_mesh(self, head: TexturedHead, native: NativeMesh) -> TexturedHead:
        identity = head.fit.identity[0].numpy()
        neutral, vertices = native.shape(identity), native.shape(identity, head.rig.weights)
        transfer = self.transfer(native)
        return replace(
            head,
            mesh=TexturedMesh(native.layout, vertices, transfer(head.mesh.texture)),
            rig=replace(head.rig, neutral=neutral, offsets=native.expression_basis),
            visibility=transfer(head.visibility),
            fit=replace(head.fit, vertices=torch.from_numpy(vertices)[None]),
        )
