"""Reconstructing many photos into one output folder."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import torch

from uvkit import __version__
from uvkit.apis.folders import Folders, digest, source_of, stem_of, unfinish
from uvkit.apis.fusing import Use
from uvkit.apis.processes import in_processes
from uvkit.apis.reconstructor import Reconstructor
from uvkit.apis.threads import MOST_THREADS, on_each_core
from uvkit.errors import ConfigError, InputError, OutputError, UVKitError
from uvkit.io.engines import MANIFEST
from uvkit.io.images import read_photo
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
        return repr((__version__, _with_files(self.reconstructor.settings), self.all_faces, mask, self.seed)).encode()

    @property
    def _share(self) -> list[list[Path]]:
        return list(self.namesakes.values())[self.shard[0] :: self.shard[1]]

    def __len__(self) -> int:
        return sum(map(len, self._share))

    def __iter__(self) -> Iterator[Outcome]:
        """Do the work on every core. A photo that fails has its error in its outcome, and stops no other."""
        processes, stopped = self.processes or self._worthwhile_processes(), threading.Event()
        self._settings  # noqa: B018 (builds the pipeline once, before any thread asks for it)
        heavy = self.reconstructor.pipeline.completer.heavy  # else a result does not depend on the size of its job
        if processes > 1:
            work = in_processes(self.in_turn, self._share, processes, heavy)
        else:
            work = on_each_core(lambda paths: self.in_turn(paths, stopped), self._share, stopped, heavy)
        for outcomes in work:
            yield from outcomes

    def _worthwhile_processes(self) -> int:
        room = psutil.virtual_memory().available // _BYTES_PER_PROCESS
        count = min(torch.get_num_threads(), len(self) // _PHOTOS_PER_PROCESS, room)
        return count if count > MOST_THREADS and self.reconstructor.device.type == "cpu" else 1

    def _folders(self, path: Path) -> Folders:
        return Folders(self.out, stem_of(path), self.namesakes, self.all_faces)

    def in_turn(self, paths: list[Path], stopped: threading.Event | None = None) -> list[Outcome]:
        folders = self._folders(paths[0])
        return [self._reconstruct(path, folders) for path in paths if not (stopped and stopped.is_set())]

    def _job_sha256(self, path: Path) -> str:
        try:
            stat = path.stat()
        except OSError:  # reading it will say why
            return ""
        return digest(
            self._settings + os.fsencode(f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}")
        )

    def _reconstruct(self, path: Path, names: Folders) -> Outcome:
        names.stem, job = stem_of(path), self._job_sha256(path)
        files = ["texture.png", "visibility.png", "preview.png", *(f"face.{kind}" for kind in self.formats)]
        files += ["face.mtl"] * ("obj" in self.formats)
        try:
            if not self.force and (finished := names.finished(job, files)):
                return Outcome(path, *finished, skipped=True)
            photo = read_photo(path)
            source, folders = source_of(path, photo), list[Path]()
            heads = self.reconstructor.heads(photo, all_faces=self.all_faces, mask=self.mask, seed=self.seed)
            for i, head in enumerate(heads):
                folders = folders or names.claim(source, head.faces_in_photo)
                unfinish(folders[i])
                head.save_folder(folders[i], self.formats, source=source, job_sha256=job)
        except (InputError, OutputError) as error:
            # A fresh error, as the traceback would keep the photo in memory.
            return Outcome(path, error=type(error)(*error.args))
        except ConfigError:
            raise
        except Exception as error:  # a fault in uvkit or in a plugin must not cost the other photos
            return Outcome(path, error=UVKitError(f"{path}: failed unexpectedly ({error!r})"))
        return Outcome(path, folders, head.faces_in_photo)

    def fuse(self) -> tuple[Path, list[Use]]:
        """Make one head of all the paths, under the first one's stem."""
        head, uses = self.reconstructor.fuse(list(dict.fromkeys(self.paths)), seed=self.seed)
        source = source_of(self.paths[0], head.photo)
        (folder,) = Folders(self.out, stem_of(self.paths[0]), (), all_faces=False).claim(source, 1)
        used = [Path(use.name).name for use in uses if use.outcome == "used"]
        unfinish(folder)
        head.save_folder(folder, self.formats, source=source, fused={"fit": Path(head.photo.name).name, "used": used})
        return folder, uses
