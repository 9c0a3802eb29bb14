"""The Face Research Lab London Set, laid out as docs/training.md describes."""

import csv
from pathlib import Path

import numpy as np

from uvkit.errors import InputError
from uvkit.io.images import list_images

# The iBUG points that its 189-point templates also mark.
TEMPLATE_OF_IBUG = {36: 18, 39: 22, 42: 23, 45: 27, 33: 55, 48: 87, 54: 93, 51: 90, 57: 106, 8: 129}


def photos(folder: Path, split: str) -> list[Path]:
    """Every photo of the people in `split`: train, val or test."""
    try:
        with (folder / "people.csv").open(encoding="utf-8-sig", newline="") as file:
            people = [row["id"] for row in csv.DictReader(file) if row["split"] == split]
    except (OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / 'people.csv'}: needs to be a UTF-8 table with columns id and split") from error
    return [path for person in people for path in list_images(folder / person.zfill(3))]


def template_error(photo: Path, landmarks_68: np.ndarray) -> float:
    """Mean distance from the template of a neutral frontal photo, as a share of the outer eye span."""
    truth = np.loadtxt(photo.with_suffix(".txt"))
    distances = np.linalg.norm(landmarks_68[list(TEMPLATE_OF_IBUG)] - truth[list(TEMPLATE_OF_IBUG.values())], axis=1)
    return float(distances.mean() / np.linalg.norm(truth[TEMPLATE_OF_IBUG[36]] - truth[TEMPLATE_OF_IBUG[45]]))
