"""Photos of the built-in head, for checks and timings that have no data to hand."""

import numpy as np
import torch

from uvkit.completers import MirrorCompleter
from uvkit.geometry import window
from uvkit.geometry.camera import orbit_camera
from uvkit.geometry.posing import posed
from uvkit.geometry.shading import render
from uvkit.head_models import load_builtin
from uvkit.io.images import to_uint8
from uvkit.io.texture_model import read_texture_model
from uvkit.renderers import CPURenderer
from uvkit.structures import Observation, PartialUV, Photo, TexturedMesh

_WALL = (96, 116, 140)
_GRAIN = 0.03


def sample_photos(yaws_deg: tuple[float, ...] = (0, -45, 85), size: int = 640) -> list[Photo]:
    """For each yaw, another face from the shape and texture models, before a plain wall."""
    head, renderer, model, photos = load_builtin(), CPURenderer(), read_texture_model(), []
    complete, seen = MirrorCompleter(head, renderer), torch.zeros(1, 1, window.ATLAS_SIZE, window.ATLAS_SIZE)
    seen[..., window.ROWS, window.COLUMNS] = 1
    for seed, yaw_deg in enumerate(yaws_deg):
        rng = np.random.default_rng(seed)
        own = np.tensordot(0.5 * rng.standard_normal(len(model.basis), np.float32), model.basis.numpy(), 1)
        logs = window.paste(model.mean.permute(1, 2, 0).numpy()) + window.paste(own.transpose(1, 2, 0))
        logs += _GRAIN * rng.standard_normal((*logs.shape[:2], 1), np.float32)
        colours = (torch.from_numpy(logs).permute(2, 0, 1).exp() - window.BLACK).clamp(0, 1) * seen
        identity = torch.from_numpy(0.7 * rng.standard_normal((1, len(head.identity_basis)), np.float32))
        camera = orbit_camera(torch.tensor([[float(yaw_deg), 0, 0]]), size, span_m=0.42)
        fit = posed(head, camera, identity, torch.zeros(1, len(head.expression_basis)))
        wall = np.full((size, size, 3), _WALL, np.uint8)
        full = complete(Observation(PartialUV(colours, seen, head.layout.id), fit, Photo(wall)), seed=seed)
        mesh = TexturedMesh(head.layout, fit.vertices[0].numpy(), to_uint8(full.texture[0].permute(1, 2, 0).numpy()))
        picture, covered = render(renderer, mesh, camera, (size, size))
        photos.append(Photo(np.where(covered[..., None], picture, wall), f"sample at {yaw_deg:g} degrees"))
    return photos
