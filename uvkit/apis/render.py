"""Stills and turntables of a stored head."""

import math
from collections.abc import Sequence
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


def render_result(folder: Path, out: Path, yaws_deg: Sequence[float] | None = None, size: int = 512) -> None:
    """Draw the head in a result folder.

    A .png or .jpg gets the yaws side by side, a .gif or .webp gets them as a loop, and a folder gets a PNG for each.
    """
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix not in ("", *_STILLS, *_FILMS):
        raise OutputError(f"{out}: name a {', '.join(_STILLS + _FILMS)} file, or a folder")
    if size not in SIZES:
        raise ConfigError(f"the size must be {SIZES[0]} to {SIZES[-1]} pixels, not {size}")
    yaws_deg = yaws_deg or ([0] if suffix in _STILLS else _TURNTABLE_DEG if suffix else _FOLDER_DEG)
    if not all(map(math.isfinite, yaws_deg)):
        raise ConfigError("each yaw must be a finite number of degrees")
    pictures = list(views(CPURenderer(), read_mesh(folder), yaws_deg, size))
    if not suffix:
        write_files(
            out, {f"yaw_{yaw:g}.png": encode_png(picture) for yaw, picture in zip(yaws_deg, pictures, strict=True)}
        )
        return
    with atomic_file(out) as draft:
        if suffix in _STILLS:
            Image.fromarray(np.hstack(pictures)).save(draft, quality=92)
        else:
            first, *rest = map(Image.fromarray, pictures)
            first.save(draft, save_all=True, append_images=rest, duration=_FRAME_MS, loop=0, quality=90)
