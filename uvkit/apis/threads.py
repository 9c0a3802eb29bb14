"""Work spread over the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

import cv2
import torch

MOST_THREADS = 4  # each holds photos in memory, and more would only wait for the interpreter's lock

Item = TypeVar("Item")
Result = TypeVar("Result")


def shared_out(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """Runs of up to `most` items. There are two at least, so that one is decoded or written while the other is made."""
    size = max(1, min(most, -(-len(items) // 2)))
    return [items[start : start + size] for start in range(0, len(items), size)]


def on_each_core(
    work: Callable[[Item], Result], items: Sequence[Item], stopped: Event | None = None, spare_cores: bool = True
) -> Iterator[Result]:
    """The results in order. Closing the iterator drops the items that have not begun, and sets `stopped`.

    With `spare_cores`, those that no item keeps busy go to torch.
    """
    threads, opencv_threads = torch.get_num_threads(), cv2.getNumThreads()
    workers = max(1, min(threads, len(items), MOST_THREADS))
    pool = ThreadPoolExecutor(
        workers, initializer=torch.set_num_threads, initargs=(threads // workers if spare_cores else 1,)
    )
    cv2.setNumThreads(max(1, opencv_threads // workers))  # with no core to spare, its pool only takes time
    try:
        yield from pool.map(work, items)
    finally:
        if stopped:
            stopped.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
        cv2.setNumThreads(opencv_threads)
