"""Test samples for completion, by the UV-GAN paper's protocol: a complete map, masked as a pose would hide it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from uvkit.datasets.simulation import PICTURE_PX, Simulator
from uvkit.datasets.uv_maps import SyntheticMaps, entries_of
from uvkit.geometry import window
from uvkit.geometry.shading import render
from uvkit.io.images import to_uint8
from uvkit.io.records import read_record
from uvkit.registry import DATASETS
from uvkit.structures import Observation, PartialUV, Photo, TexturedMesh

_YAWS_DEG = (-90, -60, -30, 0, 30, 60, 90)


@DATASETS.register_module(name="uv_views")
class UVViews(Dataset):
    """Each map of a UV set, or its first `count`, at each yaw, on the person's own shape."""

    def __init__(
        self, data_root: str, split: str, yaws_deg: Sequence[float] = _YAWS_DEG, count: int | None = None
    ) -> None:
        self.paths = [Path(data_root, entry.file) for entry in entries_of(Path(data_root), split)][:count]
        self.count, self.yaws_deg, self.simulator, self.metainfo = (
            len(self.paths),
            yaws_deg,
            Simulator(),
            dict[str, Any](),
        )

    def record(self, index: int) -> dict[str, np.ndarray]:
        return read_record(self.paths[index], "texture", "visibility", "identity", "expression")

    def __len__(self) -> int:
        return self.count * len(self.yaws_deg)

    def __getitem__(self, index: int) -> dict[str, Any]:
        record, yaw_deg = self.record(index // len(self.yaws_deg)), self.yaws_deg[index % len(self.yaws_deg)]
        simulator, layout = self.simulator, self.simulator.head.layout
        fit = simulator.posed(record["identity"], record["expression"], np.array([yaw_deg, 0.0, 0.0]))
        visibility = torch.from_numpy(simulator.visibility(fit))[None, None]
        texture = torch.from_numpy(record["texture"]).permute(2, 0, 1)[None] / 255 * (visibility > 0)
        mesh = TexturedMesh(layout, fit.vertices[0].numpy(), record["texture"])
        photo = Photo(render(simulator.renderer, mesh, fit.camera, (PICTURE_PX, PICTURE_PX))[0])
        truth = torch.from_numpy(window.cut_truth(record["texture"], record["visibility"])).permute(2, 0, 1)
        observation = Observation(PartialUV(texture, visibility, layout.id), fit, photo)
        return {"observation": observation, "truth": truth[:3], "known": truth[3:], "yaw_deg": yaw_deg}


@DATASETS.register_module(name="synthetic_views")
class SyntheticViews(UVViews):
    """The same for `count` synthetic faces on the mean head."""

    def __init__(self, count: int = 8, yaws_deg: Sequence[float] = _YAWS_DEG, seed: int = 1) -> None:
        self.maps = SyntheticMaps([], count, seed=seed)
        self.count, self.yaws_deg, self.simulator, self.metainfo = count, yaws_deg, Simulator(), {}

    def record(self, index: int) -> dict[str, np.ndarray]:
        atlas, head = to_uint8(window.paste(self.maps.load(index)["truth"])), self.simulator.head
        shape = {"identity": np.zeros(len(head.identity_basis)), "expression": np.zeros(len(head.expression_basis))}
        return {"texture": atlas[..., :3].copy(), "visibility": atlas[..., 3].copy(), **shape}
