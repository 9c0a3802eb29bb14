"""Which photos a command names, and where each one's heads go."""

import hashlib
import os
from pathlib import Path

from uvkit.errors import InputError
from uvkit.io.images import list_images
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


def source_of(path: Path, photo: Photo) -> dict[str, str]:
    """What `fit.json` keeps to know its photo again. The path is hashed, as it may hold names."""
    return {
        "name": path.name,
        "path_sha256": hashlib.sha256(os.fsencode(path.resolve())).hexdigest(),
        "pixels_sha256": hashlib.sha256(photo.pixels.data).hexdigest(),
    }


class Destinations:
    """Gives each photo a name in `out` that holds no other photo's result, from this run or an earlier one."""

    def __init__(self, out: Path, all_faces: bool) -> None:
        self.out, self.all_faces = out, all_faces
        self.taken: set[str] = set()

    @staticmethod
    def _is_free(folder: Path, source: dict[str, str]) -> bool:
        try:
            earlier = read_fit_record(folder).get("source", {})
        except InputError:
            return not folder.is_file() and not any((folder / name).exists() for name in FILES)
        return any(earlier.get(key) == source[key] for key in ("path_sha256", "pixels_sha256"))

    def claim(self, path: Path, source: dict[str, str], faces: int) -> list[Path]:
        """The folder of each of a photo's heads: under its stem, else `<stem>-2`, `<stem>-3` and so on."""
        stem = os.fsdecode(os.fsencode(path.stem)[:_LONGEST_STEM_BYTES]) if path.stem.strip(". ") else "photo"
        number = 1
        while True:
            name = stem if number == 1 else f"{stem}-{number}"
            folders = [self.out / f"{name}_{face}" for face in range(faces)] if self.all_faces else [self.out / name]
            if name.casefold() not in self.taken and all(self._is_free(folder, source) for folder in folders):
                self.taken.add(name.casefold())
                return folders
            number += 1
