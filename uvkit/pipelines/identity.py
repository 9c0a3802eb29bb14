"""Who a map looks like: a frontal render, seen by a frozen recogniser."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from uvkit.geometry.alignment import framed_camera
from uvkit.geometry.camera import project
from uvkit.geometry.shading import interpolate, sample_texture, shade, texture_grid
from uvkit.geometry.window import window_uv
from uvkit.interfaces import HeadModel, Recogniser, Renderer

_DIMMING = 0.75  # the stock eyes and teeth are as they would be in full light


class WindowIdentity(nn.Module):
    """Embeddings of face windows (B, 3, H, W) worn by the mean head with stock eyes; differentiable in the windows."""

    uv: Tensor
    skin: Tensor
    rest: Tensor

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        recogniser: Recogniser,
        poses_deg: Sequence[Sequence[float]] = ((0, 0, 0),),
    ) -> None:
        super().__init__()
        self.recogniser = recogniser.requires_grad_(False)
        layers = zip(*(self._layers(head_model, renderer, pose) for pose in poses_deg), strict=True)
        for name, poses in zip(("uv", "skin", "rest"), layers, strict=True):
            self.register_buffer(name, torch.stack(poses), persistent=False)

    def _layers(self, head_model: HeadModel, renderer: Renderer, pose_deg: Sequence[float]) -> tuple[Tensor, ...]:
        layout, size = head_model.layout, self.recogniser.size
        camera = framed_camera(head_model.mean[None, head_model.landmarks_68], pose_deg, size, self.recogniser.box)
        fragments = renderer.rasterise(project(head_model.mean[None], camera), layout.triangles, (size, size))
        skin = interpolate(fragments, layout.triangles, head_model.regions["skin"][:, None])
        rows, columns, _ = head_model.interior.shape
        stock = sample_texture(fragments, layout, np.pad(head_model.interior, [(columns - rows, 0), (0, 0), (0, 0)]))
        rest = np.where(fragments.face[0, ..., None].numpy(force=True) >= 0, _DIMMING * stock / 255, 0.5)
        pictures = (torch.from_numpy(picture).permute(2, 0, 1).float() for picture in (skin, rest))
        return window_uv(texture_grid(fragments, layout)), *pictures

    def render(self, windows: Tensor, pose: int = 0) -> Tensor:
        pictures = torch.lerp(self.rest[pose], shade(windows, self.uv[pose]).float(), self.skin[pose])
        return pictures.contiguous(memory_format=torch.channels_last)

    def forward(self, windows: Tensor, pose: int = 0) -> Tensor:
        """`pose` is the number of one of `poses_deg`, which are yaws, pitches and rolls."""
        return self.recogniser.eval()(self.render(windows, pose))
