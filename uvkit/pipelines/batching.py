"""How many photos or faces a device takes at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock
from typing import TypeVar

import torch

from uvkit.errors import ConfigError
from uvkit.structures import Photo

Item = TypeVar("Item")
Result = TypeVar("Result")

_USUAL_TEXTURE = 1024
_MOST_PIXELS = 100_000_000  # a batch of photos is closed when it has this many


@contextmanager
def _one_thread() -> Iterator[None]:
    """Torch rounds its sums by its number of threads, and a head must not depend on the job that it is part of."""
    if (threads := torch.get_num_threads()) > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)


class Batcher:
    """The CPU takes one at a time, in any number of threads. An accelerator takes `size`, and threads take turns.

    `size` is for textures of up to 1024². It shrinks with their area, and is halved whenever memory runs out.
    Only `heavy` work gets torch's threads.
    """

    def __init__(self, device: torch.device, size: int, texture_size: int, heavy: bool) -> None:
        if not isinstance(size, int) or size < 1:
            raise ConfigError(f"the batch size must be a whole number from 1 up, not {size!r}")
        # The fit needs float64, which Apple's GPUs lack, so there only the networks leave the CPU.
        self.device = torch.device("cpu") if device.type == "mps" else device
        accelerated, area = self.device.type != "cpu", max(1, texture_size / _USUAL_TEXTURE) ** 2
        self.size = max(1, int(size / area)) if accelerated else 1
        self.turn = Lock() if accelerated else nullcontext()
        self.threads: Callable[[], AbstractContextManager[None]] = nullcontext if heavy else _one_thread

    def gather(self, items: Iterable[Item], photo_of: Callable[[Item], Photo]) -> Iterator[list[Item]]:
        """Lists of the items, each drawn only when the one before is done with."""
        batch: list[Item] = []
        for item in items:
            batch.append(item)
            if len(batch) >= self.size or sum(photo_of(each).pixels.size // 3 for each in batch) >= _MOST_PIXELS:
                del item
                yield batch
                batch.clear()
        if batch:
            yield batch

    def map(self, work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> Iterator[Result]:
        """The results of `work`, which is given as many items at once as fit."""
        while part := items[: self.size]:
            try:
                with self.turn, self.threads(), torch.no_grad():
                    results = work(part)
            except torch.OutOfMemoryError:
                if len(part) == 1:
                    raise ConfigError(
                        f"{self.device} has too little free memory for one face; try a smaller texture, or the CPU"
                    ) from None
                self.size = len(part) // 2
            else:
                items = items[len(part) :]
                yield from results
