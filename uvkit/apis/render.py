"""Stills and turntables of a stored head."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from uvkit.errors import ConfigError, OutputError
from uvkit.io.atomic import atomic_file, write_files
from uvkit.io.images import encode_png
from uvkit.io.results import read_mesh
from uvkit.renderers import CPURenderer
from uvkit.visualization.views import views

SIZES = range(16, 2049)
_STILLS, _FILMS = (".png", ".jpg", ".jpeg"), (".gif", ".webp")
_TURNTABLE_DEG, _FRAME_MS = range(0, 360, 6), 60
_FOLDER_DEG = (-90, -45, 0, 45, 90)


def check_size(size: int) -> None:
    if size not in SIZES:
        raise ConfigError(f"the size must be {SIZES[0]} to {SIZES[-1]} pixels, not {size}")


def picture_kind(out: Path) -> str:
    """The suffix, or nothing for a folder."""
    if (suffix := "" if out.is_dir() else out.suffix.lower()) not in ("", *_STILLS, *_FILMS):
        raise OutputError(f"{out}: name a {', '.join(_STILLS + _FILMS)} file, or a folder")
    return suffix


def write_pictures(out: Path, named: Iterable[tuple[str, np.ndarray]]) -> None:
    """A .png or .jpg gets the pictures side by side, a .gif or .webp gets them as a loop, and a folder a PNG each."""
    suffix, (names, pictures) = picture_kind(out), zip(*named, strict=True)
    if not suffix:
        return write_files(out, {f"{name}.png": encode_png(each) for name, each in zip(names, pictures, strict=True)})
    with atomic_file(out) as draft:
        if suffix in _STILLS:
            Image.fromarray(np.hstack(pictures)).save(draft, quality=92)
        else:
            first, *rest = map(Image.fromarray, pictures)
            first.save(draft, save_all=True, append_images=rest, duration=_FRAME_MS, loop=0, quality=90)


def render_result(folder: Path, out: Path, yaws_deg: Sequence[float] | None = None, size: int = 512) -> None:
    """Draw the head in a result folder, as `write_pictures` lays pictures out."""
    suffix = picture_kind(out)
    check_size(size)
    yaws_deg = yaws_deg or ([0] if suffix in _STILLS else _TURNTABLE_DEG if suffix else _FOLDER_DEG)
    if not all(map(math.isfinite, yaws_deg)):
        raise ConfigError("each yaw must be a finite number of degrees")
    pictures = views(CPURenderer(), read_mesh(folder), yaws_deg, size)
    write_pictures(out, zip((f"yaw_{yaw:g}" for yaw in yaws_deg), pictures, strict=True))
