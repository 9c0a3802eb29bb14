"""What a folder holds: for each person, the captures that each give maps of their own."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uvkit.errors import InputError
from uvkit.io import images, multipie, scans, videos
from uvkit.io.images import read_photo
from uvkit.renderers import CPURenderer
from uvkit.structures import Photo
from uvkit.visualization.views import BACKGROUND, views

_SCAN_YAWS_DEG, _SCAN_PX = range(-180, 180, 30), 1024


def _scan_views(path: Path) -> Iterator[Photo]:
    pictures = views(CPURenderer(), scans.read_scan(path), _SCAN_YAWS_DEG, _SCAN_PX, supersampling=1)
    for yaw, picture in zip(_SCAN_YAWS_DEG, pictures, strict=True):
        yield Photo(picture, f"{path}, from {yaw} degrees", usable=np.any(picture != BACKGROUND, 2))


@dataclass(frozen=True)
class Capture:
    """Photos taken together, a video or a scan."""

    person: str
    name: str
    files: Sequence[Path]
    frames: Callable[[Path], Iterator[Photo]] = lambda path: iter([read_photo(path)])
    split: str | None = None  # where the data set's own protocol gives one


def find_captures(folder: Path) -> list[Capture]:
    """A subfolder is a person, and so is a loose file. Multi-PIE's pictures are known by their names.

    The pictures beside a scan are taken for its textures.
    """
    files = images.list_files(folder, images.SUFFIXES | videos.SUFFIXES | scans.SUFFIXES)
    scanned = {path.parent for path in files if path.suffix.lower() in scans.SUFFIXES}
    captures, photos = [], defaultdict(list)
    for path in files:
        relative, suffix = path.relative_to(folder), path.suffix.lower()
        person = relative.parts[0] if len(relative.parts) > 1 else path.stem
        if suffix not in images.SUFFIXES:
            frames = videos.read_frames if suffix in videos.SUFFIXES else _scan_views
            captures.append(Capture(person, relative.as_posix(), [path], frames))
        elif shot := multipie.parse(path.stem):
            split = "train" if shot.subject <= multipie.TRAINING_PEOPLE else "test" if shot.subject % 10 else "val"
            if shot.yaw_deg is not None:
                name = f"{shot.subject:03}_{shot.session:02}_{shot.recording:02}_{shot.light:02}"
                photos[f"{shot.subject:03}", name, split].append(path)
        elif path.parent not in scanned:
            photos[person, (relative.parent if len(relative.parts) > 1 else relative).as_posix(), ""].append(path)
    captures += [Capture(person, name, paths, split=split or None) for (person, name, split), paths in photos.items()]
    if not captures:
        raise InputError(f"{folder}: holds no photos, videos or scans; give each person a subfolder or a video")
    return sorted(captures, key=lambda capture: capture.name)
