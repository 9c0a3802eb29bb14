"""What a folder holds: for each person, the captures that each give maps of their own."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from uvkit.errors import InputError
from uvkit.io import images, scans
from uvkit.io.images import read_photo
from uvkit.renderers import CPURenderer
from uvkit.structures import Photo
from uvkit.visualization.views import BACKGROUND, views

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm"})
_VIDEO_FRAMES = 48
_SCAN_YAWS_DEG, _SCAN_PX = range(-180, 180, 30), 1024
_MULTI_PIE = re.compile(r"(?P<subject>\d{3})_(?P<session>\d\d_\d\d)_(?P<camera>\d{3})_(?P<light>\d\d)")
_MULTI_PIE_OVERHEAD, _MULTI_PIE_TRAINING = ("081", "191"), 200


def _video_frames(path: Path) -> Iterator[Photo]:
    """Frames spread evenly over the video, upright."""
    # An absolute path cannot be taken for an address.
    video = cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
    step, number = max(1, int(video.get(cv2.CAP_PROP_FRAME_COUNT)) // _VIDEO_FRAMES), 0
    while video.grab():
        if number % step == 0 and (frame := video.retrieve()[1]) is not None:
            yield Photo(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), f"{path}, frame {number}")
        number += 1
    if not number:
        raise InputError(f"{path}: is not a video, or is damaged")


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
    files = images.list_files(folder, images.SUFFIXES | VIDEO_SUFFIXES | scans.SUFFIXES)
    scanned = {path.parent for path in files if path.suffix.lower() in scans.SUFFIXES}
    captures, photos = [], defaultdict(list)
    for path in files:
        relative, suffix = path.relative_to(folder), path.suffix.lower()
        person = relative.parts[0] if len(relative.parts) > 1 else path.stem
        if suffix not in images.SUFFIXES:
            frames = _video_frames if suffix in VIDEO_SUFFIXES else _scan_views
            captures.append(Capture(person, relative.as_posix(), [path], frames))
        elif match := _MULTI_PIE.fullmatch(path.stem):
            split = "train" if (subject := int(match["subject"])) <= _MULTI_PIE_TRAINING else "test"
            if match["camera"] not in _MULTI_PIE_OVERHEAD:
                name = "_".join(match.group("subject", "session", "light"))
                photos[match["subject"], name, "val" if split == "test" and subject % 10 == 0 else split].append(path)
        elif path.parent not in scanned:
            photos[person, (relative.parent if len(relative.parts) > 1 else relative).as_posix(), ""].append(path)
    captures += [Capture(person, name, paths, split=split or None) for (person, name, split), paths in photos.items()]
    if not captures:
        raise InputError(f"{folder}: holds no photos, videos or scans; give each person a subfolder or a video")
    return sorted(captures, key=lambda capture: capture.name)
