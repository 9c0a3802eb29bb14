"""Datasets whose samples are made on demand."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import albumentations
import numpy as np
from torch.utils.data import Dataset

from uvkit.datasets.scenery import Scenery


class GeneratedDataset(Dataset):
    """Sample `i` depends on `seed` and `i` alone, so workers never repeat each other and resuming is exact."""

    def __init__(self, data_root: str, length: int, seed: int, augment: list[dict[str, Any]]) -> None:
        self.root, self.length, self.seed = Path(data_root), length, seed
        self.scenery = Scenery(self.root)
        self.augment = albumentations.Compose(
            [
                getattr(albumentations, step["type"])(**{k: v for k, v in step.items() if k != "type"})
                for step in augment
            ]
        )
        self.metainfo = {"data_root": data_root}

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, index])
        sample = self.generate(rng)
        self.augment.set_random_seed(int(rng.integers(2**31)))
        return sample | {"picture": self.augment(image=sample["picture"])["image"]}

    @abstractmethod
    def generate(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """An 8-bit `picture` and its labels."""
