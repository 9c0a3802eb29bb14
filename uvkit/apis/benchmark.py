"""Time and memory, stage by stage."""

import io
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from PIL import Image

from uvkit.apis.reconstructor import Head, Reconstructor
from uvkit.io.images import decode_photo, read_file
from uvkit.pipelines.samples import sample_photos
from uvkit.structures import Observation

_SIDES = {"0.4 MP": 640, "12 MP": 3464}
_SAMPLE_S = 0.002


@dataclass(frozen=True)
class Cost:
    milliseconds: float  # the median
    megabytes: float  # the most that the process held, on the host


def inputs(photos: Sequence[Path]) -> dict[str, bytes]:
    """The files, or else a small and a large JPEG of the built-in head."""
    if photos:
        return {str(path): read_file(path) for path in photos}
    picture, files = Image.fromarray(sample_photos((30,))[0].pixels), {}
    for name, side in _SIDES.items():
        picture.resize((side, side)).save(file := io.BytesIO(), "JPEG", quality=92)
        files[name] = file.getvalue()
    return files


class _Meter:
    def __init__(self, device: torch.device) -> None:
        self.device, self.seconds, self.peaks = device, defaultdict[str, list[float]](list), defaultdict[str, int](int)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        done, process = threading.Event(), psutil.Process()

        def watch() -> None:
            while True:
                self.peaks[stage] = max(self.peaks[stage], process.memory_info().rss)
                if done.wait(_SAMPLE_S):
                    return

        (watcher := threading.Thread(target=watch)).start()
        try:
            start = time.perf_counter()
            yield
            if self.device.type == "cuda":
                torch.cuda.synchronize(self.device)
            self.seconds[stage].append(time.perf_counter() - start)
        finally:
            done.set()
            watcher.join()


@torch.no_grad()
def measure(reconstructor: Reconstructor, name: str, data: bytes, repeats: int) -> dict[str, Cost]:
    """Each stage for one encoded photo, after a run that is not timed."""
    pipeline, meter = reconstructor.pipeline, _Meter(reconstructor.device)
    for _ in range(repeats + 1):
        with meter("decode"):
            photo = decode_photo(data, name)
        with meter("detect and mark"):
            landmarks = pipeline.find_faces(photo)[0]
        with meter("fit"):
            fit = pipeline.fitter(photo, landmarks)
        with meter("unwrap"):
            partial = pipeline.unwrap(photo, fit, landmarks.masks, pipeline.texture_size)
        with meter("complete"):
            head = pipeline.finish(Observation(partial, fit, photo), 0, 1)
        with tempfile.TemporaryDirectory() as scratch, meter("preview and write"):
            Head(**vars(head), photo=photo, renderer=pipeline.renderer).save_folder(scratch)
    costs = {k: Cost(1e3 * statistics.median(v[1:]), meter.peaks[k] / 1e6) for k, v in meter.seconds.items()}
    return costs | {"all": Cost(sum(c.milliseconds for c in costs.values()), max(c.megabytes for c in costs.values()))}
