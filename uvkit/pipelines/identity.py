"""Who a map looks like: a frontal render, seen by a frozen recogniser."""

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

    def __init__(self, head_model: HeadModel, renderer: Renderer, recogniser: Recogniser) -> None:
        super().__init__()
        self.recogniser, layout, size = recogniser.requires_grad_(False), head_model.layout, recogniser.size
        camera = framed_camera(head_model.mean[None, head_model.landmarks_68], (0, 0, 0), size, recogniser.box)
        points = project(head_model.mean[None], camera)
        fragments = renderer.rasterise(points, layout.triangles, (size, size))
        skin = interpolate(fragments, layout.triangles, head_model.regions["skin"][:, None])
        rows, columns, _ = head_model.interior.shape
        stock = sample_texture(fragments, layout, np.pad(head_model.interior, [(columns - rows, 0), (0, 0), (0, 0)]))
        rest = np.where(fragments.face[0, ..., None].numpy(force=True) >= 0, _DIMMING * stock / 255, 0.5)
        self.register_buffer("uv", window_uv(texture_grid(fragments, layout)), persistent=False)
        for name, picture in (("skin", skin), ("rest", rest)):
            self.register_buffer(name, torch.from_numpy(picture).permute(2, 0, 1).float(), persistent=False)

    def render(self, windows: Tensor) -> Tensor:
        return self.rest + self.skin * (shade(windows, self.uv) - self.rest)

    def forward(self, windows: Tensor) -> Tensor:
        return self.recogniser.eval()(self.render(windows))
