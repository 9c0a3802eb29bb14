"""Which folder of an output a photo's result goes to, and whether it is there already."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from uvkit.errors import InputError
from uvkit.io.atomic import write_files
from uvkit.io.results import FILES, read_fit_record
from uvkit.structures import Photo

_LONGEST_STEM_BYTES = 230


def stem_of(path: Path) -> str:
    return os.fsdecode(os.fsencode(path.stem)[:_LONGEST_STEM_BYTES]) if path.stem.strip(". ") else "photo"


def digest(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()


def source_of(path: Path, photo: Photo) -> dict[str, str]:
    """What `fit.json` keeps to know its photo again. The path is hashed, as it may hold names."""
    digests = {"path_sha256": digest(os.fsencode(path.resolve())), "pixels_sha256": digest(photo.pixels.data)}
    return {"name": path.name, **digests}


def record_in(folder: Path) -> dict[str, Any]:
    try:
        return read_fit_record(folder)
    except InputError:
        return {}


def _is_free(folder: Path, source: Mapping[str, str]) -> bool:
    """Whether the folder holds nothing that a result would replace, except an earlier one of the same photo."""
    if not (record := record_in(folder)):
        return not os.path.isfile(folder) and not any(os.path.lexists(folder / name) for name in FILES)
    return any(record.get("source", {}).get(key) == source[key] for key in ("path_sha256", "pixels_sha256"))


def unfinish(folder: Path) -> None:
    """Mark an earlier result as no longer whole, in case the run is killed while its files are being replaced."""
    if (record := record_in(folder)).pop("job_sha256", None):
        write_files(folder, {"fit.json": json.dumps(record, indent=1).encode()})


class Folders:
    """The names in `out` for photos of one stem: that, then `<stem>-2` and so on, but never one of `reserved`."""

    def __init__(self, out: Path, stem: str, reserved: Collection[str], all_faces: bool) -> None:
        self.out, self.stem, self.reserved, self.all_faces, self.taken = out, stem, reserved, all_faces, set[str]()

    def _names(self) -> Iterator[str]:
        names = (self.stem if number == 1 else f"{self.stem}-{number}" for number in count(1))
        return (n for n in names if n not in self.taken and (n == self.stem or n.casefold() not in self.reserved))

    def _of(self, name: str, faces: int) -> list[Path]:
        return [self.out / f"{name}_{face}" for face in range(faces)] if self.all_faces else [self.out / name]

    def claim(self, source: Mapping[str, str], faces: int) -> list[Path]:
        """The folder of each of a photo's heads."""
        name = next(n for n in self._names() if all(_is_free(folder, source) for folder in self._of(n, faces)))
        self.taken.add(name)
        return self._of(name, faces)

    def finished(self, job_sha256: str, files: Sequence[str]) -> tuple[list[Path], int] | None:
        """The folders that hold this very job's whole result, and the number of faces in its photo."""
        for name in self._names():
            if not os.path.lexists(first := self._of(name, 1)[0]):
                break
            folders = self._of(name, faces := record_in(first).get("faces_in_photo", 1))
            whole = all((folder / file).is_file() for folder in folders for file in files)
            if whole and all(record_in(folder).get("job_sha256") == job_sha256 for folder in folders):
                self.taken.add(name)
                return folders, faces
        return None
