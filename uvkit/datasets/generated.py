"""Datasets whose samples are made on demand."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from uvkit.datasets.augmenter import Augmenter
from uvkit.datasets.scenery import Scenery


class GeneratedDataset(Dataset):
    """Sample `i` depends on `seed` and `i` alone, so workers never repeat each other and resuming is exact."""

    def __init__(self, data_root: str, length: int, seed: int, augment: list[dict[str, Any]]) -> None:
        self.root, self.length, self.seed = Path(data_root), length, seed
        self.scenery = Scenery(self.root)
        self.augment = Augmenter(augment)
        self.metainfo = {"data_root": data_root}

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, index])
        sample = self.generate(rng)
        return sample | {"picture": self.augment(rng, sample["picture"])}

    @abstractmethod
    def generate(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """An 8-bit `picture` and its labels."""
