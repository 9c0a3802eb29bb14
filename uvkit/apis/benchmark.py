"""Time and memory, stage by stage."""

import io
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import psutil
import torch
from PIL import Image

from uvkit.apis.reconstructor import Reconstructor
from uvkit.io.images import decode_photo, read_file
from uvkit.pipelines.reconstruction import or_raise
from uvkit.pipelines.samples import sample_photos
from uvkit.structures import Landmarks

_SIDES = {"0.4 MP": 640, "12 MP": 3464}
_SAMPLE_S = 0.002


@dataclass(frozen=True)
class Cost:
    milliseconds: float  # the median, for each photo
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
    def __call__(self, stage: str, photos: int) -> Iterator[None]:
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
            self.seconds[stage].append((time.perf_counter() - start) / photos)
        finally:
            done.set()
            watcher.join()


@torch.no_grad()
def measure(reconstructor: Reconstructor, name: str, data: bytes, repeats: int) -> dict[str, Cost]:
    """Each stage's share for one encoded photo, after a run that is not timed. A GPU is given a batch of copies."""
    pipeline, meter = reconstructor.pipeline, _Meter(reconstructor.device)
    batcher, photo = pipeline.batcher, decode_photo(data, name)
    batch = next(batcher.gather(repeat(photo), lambda each: each))
    head, *_ = [or_raise(head) for _, head in reconstructor.each(batch, False, 0)]
    count = min(len(batch), batcher.size)  # which now fits in memory
    with batcher.threads():
        for _ in range(repeats):
            with meter("decode", 1):
                photo = decode_photo(data, name)
            photos = [replace(photo, device=batcher.device) for _ in range(count)]
            with meter("detect and mark", count):
                landmarks = Landmarks.cat([or_raise(faces)[0] for faces in pipeline.faces_of(photos, False)])
                landmarks = landmarks.to(batcher.device)
            with meter("fit", count):
                fit = pipeline.fitter.each(photos, landmarks).to(batcher.device)
            with meter("unwrap", count):
                partial = pipeline.unwrap.each(photos, fit, landmarks.masks, pipeline.texture_size)
            with meter("complete", count):
                pipeline.complete(photos, partial, fit, 0, [1] * count)
            with tempfile.TemporaryDirectory() as scratch, meter("preview and write", 1):
                head.save_folder(scratch)
            del photos, landmarks, fit, partial
    costs = {k: Cost(1e3 * statistics.median(v), meter.peaks[k] / 1e6) for k, v in meter.seconds.items()}
    return costs | {"all": Cost(sum(c.milliseconds for c in costs.values()), max(c.megabytes for c in costs.values()))}


def textures_a_second(costs: dict[str, Cost]) -> float:
    """From decoded photos, in one thread."""
    return 1e3 / sum(costs[stage].milliseconds for stage in ("detect and mark", "fit", "unwrap", "complete"))
