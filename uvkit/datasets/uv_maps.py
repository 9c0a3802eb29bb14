"""Training samples for completion: a partial window, the complete one, and where that is known."""

from abc import abstractmethod
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dataset import Compose
from torch import Tensor
from torch.utils.data import Dataset

from uvkit.datasets.scenery import smooth_noise
from uvkit.errors import InputError
from uvkit.geometry import window
from uvkit.geometry.sampling import resize
from uvkit.io.records import read_record
from uvkit.io.texture_model import read_texture_model
from uvkit.io.uvset import MapEntry, UVSet
from uvkit.registry import DATASETS, HEAD_MODELS, TRANSFORMS


def entries_of(folder: Path, split: str) -> list[MapEntry]:
    """The maps of one split of a UV set."""
    uv_set = UVSet.read(folder)
    if uv_set.uv_layout != (layout := HEAD_MODELS.build({"type": "builtin"}).layout.id):
        raise InputError(f"{folder}: is in UV layout {uv_set.uv_layout}, not {layout}; build it again")
    if not (entries := [entry for entry in uv_set.maps if uv_set.splits[entry.person] == split]):
        raise InputError(
            f"{folder}: has no {split} people; add people, or list the splits in people.csv, and build again"
        )
    return entries


def read_truth(path: Path) -> np.ndarray:
    return window.cut_truth(**read_record(path, "texture", "visibility"))


class WindowDataset(Dataset):
    """Each complete map yields `partials` samples through a `pipeline` of mmcv transforms.

    These work on `img` (256, 256, 8) in [0, 1]: the truth and where it is known, then the partial map and its
    visibility. Sample `i` depends on `seed` and `i` alone.
    """

    def __init__(self, people: list[int], pipeline: list[dict[str, Any]], partials: int, seed: int) -> None:
        self.people, self.partials, self.seed, self.metainfo = people, partials, seed, dict[str, Any]()
        with TRANSFORMS.switch_scope_and_registry("uvkit"):
            self.pipeline = Compose(pipeline)
        self.maps_of = defaultdict(list)
        for index, person in enumerate(people):
            self.maps_of[person].append(index)

    @abstractmethod
    def load(self, index: int) -> dict[str, Any]:
        """One map's `truth` (256, 256, 4), and whatever else the transforms need."""

    def windows_of(self, person: int) -> Tensor:
        """Some of a person's complete windows (N, 3, 256, 256)."""
        windows = [self.load(index)["truth"][..., :3] for index in self.maps_of[person][:8]]
        return torch.from_numpy(np.stack(windows)).permute(0, 3, 1, 2)

    def __len__(self) -> int:
        return len(self.people) * self.partials

    def __getitem__(self, index: int) -> dict[str, Any]:
        rng = np.random.default_rng([self.seed, index])
        np.random.seed(rng.integers(2**32))  # which mmcv's transforms draw from
        results = self.load(index % len(self.people))
        stack = self.pipeline(results | {"img": np.dstack([results["truth"]] * 2), "rng": rng})["img"]
        truth, known, partial = torch.from_numpy(stack.transpose(2, 0, 1).copy()).split([3, 1, 4])
        partial[:3] *= partial[3:] > 0
        noise = window.noise(1, int(rng.integers(2**31)))[0]
        person = self.people[index % len(self.people)]
        return {"partial": partial, "noise": noise, "truth": truth, "known": known, "person": person}


@DATASETS.register_module(name="uv_maps")
class UVMaps(WindowDataset):
    """What `uvkit build-uvdb` wrote. With `most_yaw_deg`, only maps that have a photo at least that frontal.

    `hosts` is another UV set, whose photos `BorrowedView` takes.
    """

    def __init__(
        self,
        data_root: str,
        pipeline: list[dict[str, Any]],
        split: str = "train",
        partials: int = 20,
        seed: int = 0,
        most_yaw_deg: float = 180,
        hosts: str | None = None,
    ) -> None:
        self.root = Path(data_root)
        self.entries = [e for e in entries_of(self.root, split) if min(map(abs, e.yaws_deg)) <= most_yaw_deg]
        if not self.entries:
            raise InputError(f"{data_root}: has no {split} photo within {most_yaw_deg} degrees of frontal")
        self.hosts = [
            (Path(hosts or "", entry.file), number, yaw_deg)
            for entry in (entries_of(Path(hosts), split) if hosts else [])
            for number, yaw_deg in enumerate(entry.yaws_deg)
        ]
        names = {name: number for number, name in enumerate(sorted({entry.person for entry in self.entries}))}
        super().__init__([names[entry.person] for entry in self.entries], pipeline, partials, seed)

    def load(self, index: int) -> dict[str, Any]:
        path = self.root / self.entries[index].file
        return {"truth": read_truth(path), "record": path, "hosts": self.hosts}


@DATASETS.register_module(name="synthetic_maps")
class SyntheticMaps(WindowDataset):
    """Faces drawn from the shipped texture model, with blotches and grain. They need no data, and are no real skin."""

    def __init__(self, pipeline: list[dict[str, Any]], count: int = 2000, partials: int = 20, seed: int = 0) -> None:
        super().__init__(list(range(count)), pipeline, partials, seed)
        self.model = read_texture_model()

    def load(self, index: int) -> dict[str, Any]:
        rng, size = np.random.default_rng([self.seed, index, 1]), window.SIZE
        own = np.tensordot(rng.standard_normal(len(self.model.basis), np.float32), self.model.basis.numpy(), 1)
        logs = self.model.mean.permute(1, 2, 0).numpy() + resize(own.transpose(1, 2, 0), (size, size))
        logs += 0.02 * (smooth_noise(rng, size, 40) + smooth_noise(rng, size, 160))
        return {"truth": np.dstack([(np.exp(logs) - window.BLACK).clip(0, 1), np.ones((size, size), np.float32)])}


@DATASETS.register_module(name="uv_mixture")
class UVMixture(Dataset):
    """Several `uv_maps` configs, each with a `share` of the samples; `folder` and `hosts` are in `data_root`."""

    def __init__(self, data_root: str, sets: dict[str, dict[str, Any]], length: int = 1_000_000) -> None:
        self.length, self.metainfo, options = length, dict[str, Any](), [dict(config) for config in sets.values()]
        self.shares = np.array([config.pop("share") for config in options])
        for config in options:
            config["hosts"] = config.get("hosts") and str(Path(data_root, config["hosts"]))
        self.sets = [
            UVMaps(str(Path(data_root, config.pop("folder"))), partials=length, **config) for config in options
        ]

    def windows_of(self, person: int) -> Tensor:
        return self.sets[person % len(self.sets)].windows_of(person // len(self.sets))

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> dict[str, Any]:
        chosen = int(np.random.default_rng(index).choice(len(self.sets), p=self.shares / self.shares.sum()))
        sample = self.sets[chosen][index]
        return sample | {"person": sample["person"] * len(self.sets) + chosen}
