"""A dataset for models that draw their own samples."""

from typing import Any

from torch.utils.data import Dataset

from uvkit.registry import DATASETS


@DATASETS.register_module(name="seeds")
class Seeds(Dataset):
    def __init__(self, count: int, first: int = 0) -> None:
        self.seeds, self.metainfo = range(first, first + count), dict[str, Any]()

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: int) -> dict[str, int]:
        return {"seed": self.seeds[index]}
