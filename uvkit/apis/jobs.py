"""Reconstructing many photos into one output folder."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from uvkit.apis.reconstructor import Reconstructor
from uvkit.apis.threads import on_each_core
from uvkit.errors import ConfigError, InputError, OutputError, UVKitError
from uvkit.io.images import list_images, read_photo
from uvkit.io.results import FILES, read_fit_record
from uvkit.structures import Photo

_LONGEST_STEM_BYTES = 230


def photos_in(path: Path) -> list[Path]:
    """The path itself, or the images in a folder and below it, without those of earlier results."""
    if not os.path.isdir(path):
        return [path]
    if photos := [p for p in list_images(path) if not (p.name in FILES and p.with_name("fit.json").exists())]:
        return photos
    raise InputError(f"{path}: the folder holds no images")


def _stem(path: Path) -> str:
    return os.fsdecode(os.fsencode(path.stem)[:_LONGEST_STEM_BYTES]) if path.stem.strip(". ") else "photo"


def _source(path: Path, photo: Photo) -> dict[str, str]:
    """What `fit.json` keeps to know its photo again. The path is hashed, as it may hold names."""
    return {
        "name": path.name,
        "path_sha256": hashlib.sha256(os.fsencode(path.resolve())).hexdigest(),
        "pixels_sha256": hashlib.sha256(photo.pixels.data).hexdigest(),
    }


def _is_free(folder: Path, source: dict[str, str]) -> bool:
    """Whether the folder holds nothing that a result would replace, except an earlier one of the same photo."""
    try:
        earlier = read_fit_record(folder).get("source", {})
    except InputError:
        return not os.path.isfile(folder) and not any(os.path.lexists(folder / name) for name in FILES)
    return any(earlier.get(key) == source[key] for key in ("path_sha256", "pixels_sha256"))


@dataclass(frozen=True)
class Outcome:
    path: Path
    folders: Sequence[Path] = ()
    faces_in_photo: int = 0
    error: UVKitError | None = None


class Job:
    """Each photo gets a name in `out` that holds no other photo's result, from this run or an earlier one."""

    def __init__(
        self,
        reconstructor: Reconstructor,
        paths: Sequence[Path],
        out: Path,
        formats: Sequence[str] = ("glb",),
        all_faces: bool = False,
        mask: Photo | None = None,
        seed: int = 0,
    ) -> None:
        self.reconstructor, self.out, self.formats = reconstructor, out, formats
        self.all_faces, self.mask, self.seed = all_faces, mask, seed
        # Photos that share a stem run in turn, so that their names do not depend on which finishes first.
        self.namesakes: dict[str, list[Path]] = {}
        for path in dict.fromkeys(paths):
            self.namesakes.setdefault(_stem(path).casefold(), []).append(path)
        self.stopped = threading.Event()

    def __len__(self) -> int:
        return sum(map(len, self.namesakes.values()))

    def __iter__(self) -> Iterator[Outcome]:
        """Do the work, a photo on each core. A photo that fails has its error in its outcome, and stops no other."""
        for outcomes in on_each_core(self._in_turn, list(self.namesakes.values()), self.stopped):
            yield from outcomes

    def _in_turn(self, paths: list[Path]) -> list[Outcome]:
        taken: set[int] = set()
        return [self._reconstruct(path, taken) for path in paths if not self.stopped.is_set()]

    def _reconstruct(self, path: Path, taken: set[int]) -> Outcome:
        try:
            photo = read_photo(path)
            source, folders = _source(path, photo), list[Path]()
            heads = self.reconstructor.heads(photo, all_faces=self.all_faces, mask=self.mask, seed=self.seed)
            for i, head in enumerate(heads):
                folders = folders or self._claim(_stem(path), source, head.faces_in_photo, taken)
                head.save_folder(folders[i], self.formats, source=source)
        except (InputError, OutputError) as error:
            # A fresh error, as the traceback would keep the photo in memory.
            return Outcome(path, error=type(error)(*error.args))
        except ConfigError:
            raise
        except Exception as error:  # a fault in uvkit or in a plugin must not cost the other photos
            return Outcome(path, error=UVKitError(f"{path}: failed unexpectedly ({error!r})"))
        return Outcome(path, folders, head.faces_in_photo)

    def _claim(self, stem: str, source: dict[str, str], faces: int, taken: set[int]) -> list[Path]:
        """The folder of each of a photo's heads: under its stem, else `<stem>-2`, `<stem>-3` and so on."""
        number = 0
        while True:
            number += 1
            name = stem if number == 1 else f"{stem}-{number}"
            if number in taken or (number > 1 and name.casefold() in self.namesakes):
                continue
            folders = [self.out / f"{name}_{face}" for face in range(faces)] if self.all_faces else [self.out / name]
            if all(_is_free(folder, source) for folder in folders):
                taken.add(number)
                return folders
