"""Frames of videos."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2

from uvkit.errors import InputError
from uvkit.structures import Photo

SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm"})
FRAMES = 48


def read_frames(path: Path) -> Iterator[Photo]:
    """Frames spread evenly over the video, upright."""
    # An absolute path cannot be taken for an address.
    video = cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
    step, number = max(1, int(video.get(cv2.CAP_PROP_FRAME_COUNT)) // FRAMES), 0
    while video.grab():
        if number % step == 0 and (frame := video.retrieve()[1]) is not None:
            yield Photo(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), f"{path}, frame {number}")
        number += 1
    if not number:
        raise InputError(f"{path}: is not a video, or is damaged")
