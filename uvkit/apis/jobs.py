"""Reconstructing many photos into one output folder."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import Any

import psutil
import torch

from uvkit import __version__
from uvkit.apis.folders import Folders, digest, source_of, stem_of, unfinish
from uvkit.apis.fusing import Use
from uvkit.apis.processes import in_processes
from uvkit.apis.reconstructor import Head, Reconstructor, masked
from uvkit.apis.threads import MOST_THREADS, on_each_core, shared_out
from uvkit.errors import ConfigError, InputError, OutputError, UVKitError
from uvkit.io.engines import MANIFEST
from uvkit.io.images import read_photo
from uvkit.pipelines.reconstruction import or_raise
from uvkit.structures import Photo

_PHOTOS_PER_PROCESS = 24  # fewer would not repay its start
_BYTES_PER_PROCESS = 1_200_000_000


@dataclass(frozen=True)
class Outcome:
    path: Path
    folders: Sequence[Path] = ()
    faces_in_photo: int = 0
    error: UVKitError | None = None
    skipped: bool = False  # as an earlier run had finished it


@dataclass
class _Task:
    """A decoded photo that waits for its heads."""

    path: Path
    names: Folders
    job_sha256: str
    photo: Photo
    source: dict[str, str]
    folders: Sequence[Path] = ()
    written: int = 0


def _failure(path: Path, error: Exception) -> Outcome:
    """A fault in uvkit or in a plugin must not cost the other photos. One in the config would, so it is raised."""
    if isinstance(error, ConfigError):
        raise error
    if isinstance(error, InputError | OutputError):  # a fresh one, as the traceback would keep the photo in memory
        return Outcome(path, error=type(error)(*error.args))
    return Outcome(path, error=UVKitError(f"{path}: failed unexpectedly ({error!r})"))


def _with_files(value: Any) -> Any:
    """A config in which each file that it names, such as weights, stands with its size and time."""
    if isinstance(value, Mapping):
        return {key: each if key == "type" else _with_files(each) for key, each in value.items()}
    if isinstance(value, str | os.PathLike) and os.path.exists(value):
        stat = os.stat(manifest if (manifest := Path(value, MANIFEST)).exists() else value)
        return os.fspath(value), stat.st_size, stat.st_mtime_ns
    return value


@dataclass
class Job:
    """Each photo gets a name in `out` that holds no other photo's result, from this run or an earlier one.

    `options` are `Reconstructor`'s. A photo whose file and settings are as they were is skipped, unless `force`.
    """

    options: Mapping[str, Any]
    paths: Sequence[Path]
    out: Path
    formats: Sequence[str] = ("glb",)
    all_faces: bool = False
    mask: Photo | None = None
    seed: int = 0
    force: bool = False
    shard: tuple[int, int] = (0, 1)  # this one's number, and how many there are
    processes: int | None = None  # by default, as many as the cores, the memory and the photos make worthwhile
    namesakes: dict[str, list[Path]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        # Photos that share a stem run in turn, so that their names do not depend on which finishes first.
        for path in dict.fromkeys(self.paths):
            self.namesakes.setdefault(stem_of(path).casefold(), []).append(path)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "reconstructor"}

    @cached_property
    def reconstructor(self) -> Reconstructor:
        return Reconstructor(**self.options)

    @cached_property
    def _settings(self) -> bytes:
        mask = self.mask and digest(self.mask.pixels.tobytes())
        settings = {key: value for key, value in self.reconstructor.settings.items() if key != "batch_size"}
        return repr((__version__, _with_files(settings), self.all_faces, mask, self.seed)).encode()

    @property
    def _share(self) -> list[list[Path]]:
        return list(self.namesakes.values())[self.shard[0] :: self.shard[1]]

    def __len__(self) -> int:
        return sum(map(len, self._share))

    def __iter__(self) -> Iterator[Outcome]:
        """Do the work on every core. A photo that fails has its error in its outcome, and stops no other."""
        processes, stopped = self.processes or self._worthwhile_processes(), threading.Event()
        self._settings  # noqa: B018 (builds the pipeline once, before any thread asks for it)
        heavy = self.reconstructor.pipeline.completer.heavy
        runs = shared_out(self._share, self.reconstructor.pipeline.batcher.size)
        if processes > 1:
            work = in_processes(self.in_turn, runs, processes, heavy)
        else:
            work = on_each_core(lambda run: self.in_turn(run, stopped), runs, stopped, heavy)
        for outcomes in work:
            yield from outcomes

    def _worthwhile_processes(self) -> int:
        room = psutil.virtual_memory().available // _BYTES_PER_PROCESS
        count = min(torch.get_num_threads(), len(self) // _PHOTOS_PER_PROCESS, room)
        return count if count > MOST_THREADS and self.reconstructor.device.type == "cpu" else 1

    def _folders(self, path: Path) -> Folders:
        return Folders(self.out, stem_of(path), self.namesakes, self.all_faces)

    def in_turn(self, run: Sequence[list[Path]], stopped: threading.Event | None = None) -> list[Outcome]:
        """Decode, make and write groups of namesakes, a batch at a time."""
        outcomes: dict[Path, Outcome] = {}

        def tasks() -> Iterator[_Task]:
            for paths in run:
                names = self._folders(paths[0])
                for path in takewhile(lambda _: not (stopped and stopped.is_set()), paths):
                    if isinstance(task := self._begin(path, names), Outcome):
                        outcomes[path] = task
                    else:
                        yield task
                    del task

        for batch in self.reconstructor.pipeline.batcher.gather(tasks(), attrgetter("photo")):
            outcomes |= self._make(batch)
        return [outcomes[path] for paths in run for path in paths if path in outcomes]

    def _job_sha256(self, path: Path) -> str:
        try:
            stat = path.stat()
        except OSError:  # reading it will say why
            return ""
        return digest(
            self._settings + os.fsencode(f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}")
        )

    def _begin(self, path: Path, names: Folders) -> _Task | Outcome:
        names.stem, job = stem_of(path), self._job_sha256(path)
        files = ["texture.png", "visibility.png", "preview.png", *(f"face.{kind}" for kind in self.formats)]
        files += ["face.mtl"] * ("obj" in self.formats)
        try:
            if not self.force and (finished := names.finished(job, files)):
                return Outcome(path, *finished, skipped=True)
            photo = read_photo(path)
            return _Task(path, names, job, masked(photo, self.mask), source_of(path, photo))
        except Exception as error:
            return _failure(path, error)

    def _write(self, task: _Task, head: Head) -> Outcome:
        task.names.stem = stem_of(task.path)
        task.folders = task.folders or task.names.claim(task.source, head.faces_in_photo)
        unfinish(folder := task.folders[task.written])
        head.save_folder(folder, self.formats, source=task.source, job_sha256=task.job_sha256)
        task.written += 1
        return Outcome(task.path, task.folders, head.faces_in_photo)

    def _make(self, batch: Sequence[_Task]) -> dict[Path, Outcome]:
        outcomes: dict[Path, Outcome] = {}
        try:
            for i, head in self.reconstructor.each([task.photo for task in batch], self.all_faces, self.seed):
                if (path := batch[i].path) not in outcomes or not outcomes[path].error:
                    try:
                        outcomes[path] = self._write(batch[i], or_raise(head))
                    except Exception as error:
                        outcomes[path] = _failure(path, error)
        except Exception as error:
            if len(batch) == 1 or isinstance(error, ConfigError):
                return {batch[0].path: _failure(batch[0].path, error)}
            for task in batch:  # one of them is at fault
                outcomes |= self._make([replace(task, written=0)])
        return outcomes

    def fuse(self) -> tuple[Path, list[Use]]:
        """Make one head of all the paths, under the first one's stem."""
        head, uses = self.reconstructor.fuse(list(dict.fromkeys(self.paths)), seed=self.seed)
        source = source_of(self.paths[0], head.photo)
        (folder,) = Folders(self.out, stem_of(self.paths[0]), (), all_faces=False).claim(source, 1)
        used = [Path(use.name).name for use in uses if use.outcome == "used"]
        unfinish(folder)
        head.save_folder(folder, self.formats, source=source, fused={"fit": Path(head.photo.name).name, "used": used})
        return folder, uses
