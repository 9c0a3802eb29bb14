"""The Face Research Lab London Set, laid out as docs/training.md describes."""

from pathlib import Path

from uvkit.io.images import list_images
from uvkit.io.people import read_splits

# The iBUG points that its 189-point templates also mark.
TEMPLATE_OF_IBUG = {36: 18, 39: 22, 42: 23, 45: 27, 33: 55, 48: 87, 54: 93, 51: 90, 57: 106, 8: 129}


def photos(folder: Path, split: str) -> list[Path]:
    """Every photo of the people in `split`: train, val or test."""
    people = [person for person, its in read_splits(folder / "people.csv").items() if its == split]
    return [path for person in people for path in list_images(folder / person.zfill(3))]
