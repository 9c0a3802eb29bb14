"""Work spread over more cores than threads can use, and over machines."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from datetime import timedelta
from typing import Any

import cv2
import torch

from uvkit.errors import ConfigError, UVKitError

_work: list[Callable[[Any], Any]] = []


def _start(work: Callable[[Any], Any], threads: int) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and lets what has begun finish
    threading.Thread(target=end_with_parent, daemon=True).start()
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    _work.append(work)


def _do(item: Any) -> Any:
    return _work[0](item)


def in_processes(work: Callable[[Any], Any], items: Sequence[Any], count: int, spare_cores: bool) -> Iterator[Any]:
    """The results in order. Closing the iterator drops the items that have not begun."""
    threads = max(1, torch.get_num_threads() // count) if spare_cores else 1
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (work, threads))
    try:
        yield from pool.map(_do, items)
    except BrokenProcessPool as error:
        raise UVKitError("a worker was killed, perhaps for want of memory; run again with fewer --processes") from error
    finally:
        pool.shutdown(cancel_futures=True)


def shard() -> tuple[int, int]:
    """This process's number and how many there are, as torchrun sets them."""
    rank, count = os.environ.get("RANK", "0"), os.environ.get("WORLD_SIZE", "1")
    if not (rank.isdecimal() and count.isdecimal() and int(rank) < int(count)):
        raise ConfigError(f"RANK={rank} and WORLD_SIZE={count} name no shard")
    return (int(rank), int(count)) if "RANK" in os.environ else (0, 1)


def wait_for_other_shards() -> None:
    """torchrun kills them all as soon as one exits with a failure."""
    if "TORCHELASTIC_RUN_ID" in os.environ:
        torch.distributed.init_process_group("gloo", timeout=timedelta(days=7))
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
