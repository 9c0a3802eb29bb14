"""Frozen dataclasses that check their own shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Self, get_type_hints

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Structure:
    """A field typed `Annotated[Tensor, "B 3 N"]` must have that shape; a letter is one size in all fields."""

    @classmethod
    @cache
    def _shapes(cls) -> dict[str, list[str]]:
        hints = get_type_hints(cls, include_extras=True)
        return {name: hint.__metadata__[0].split() for name, hint in hints.items() if hasattr(hint, "__metadata__")}

    def __post_init__(self) -> None:
        sizes: dict[str, int] = {}
        for name, axes in self._shapes().items():
            if (value := getattr(self, name)) is None:
                continue
            shape = tuple(value.shape)
            if len(shape) != len(axes) or any(
                size != (int(axis) if axis.isdigit() else sizes.setdefault(axis, size))
                for axis, size in zip(axes, shape, strict=True)
            ):
                raise ValueError(f"{type(self).__name__}.{name} has shape {shape}, not ({', '.join(axes)})")

    def to(self, device: torch.device | str) -> Self:
        """With every tensor on `device`."""
        parts = {f.name: part for f in fields(self) if isinstance(part := getattr(self, f.name), Tensor | Structure)}
        moved = {name: new for name, part in parts.items() if (new := part.to(device)) is not part}
        return replace(self, **moved) if moved else self


@dataclass(frozen=True, eq=False)
class Batch(Structure):
    """A structure with a leading axis B. Indexing keeps that axis, so `fit[0]` is a batch of one."""

    def _batched(self) -> list[str]:
        shapes = self._shapes()
        return [
            f.name
            for f in fields(self)
            if isinstance(value := getattr(self, f.name), Batch)
            or (value is not None and shapes.get(f.name, [""])[0] == "B")
        ]

    @classmethod
    def cat(cls, batches: Sequence[Self]) -> Self:
        """One batch of them all. What is not batched is taken from the first."""
        if len(batches) == 1:
            return batches[0]
        columns = {name: [getattr(batch, name) for batch in batches] for name in batches[0]._batched()}
        joined = {
            name: parts[0].cat(parts) if isinstance(parts[0], Batch) else torch.cat(parts)
            for name, parts in columns.items()
        }
        return replace(batches[0], **joined)

    def __len__(self) -> int:
        return len(getattr(self, self._batched()[0]))

    def __getitem__(self, index: int | slice | list[int] | Tensor) -> Self:
        rows = index
        if isinstance(index, int):  # a slice takes a view, where a list would copy
            rows = slice(first := range(len(self))[index], first + 1)
        return replace(self, **{name: getattr(self, name)[rows] for name in self._batched()})

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))
