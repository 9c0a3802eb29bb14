"""A sheet of completions: each person from a frontal photo, seen at 60 and 0 degrees, then from two side views."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from uvkit import Reconstructor
from uvkit.io import london

_VIEWS, _TILE_PX = ("front", "left_3quarter", "left_profile"), 200

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="London's folder; the sheet has all its test people")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--completer")
    options = parser.parse_args()
    reconstruct, rows = Reconstructor(completer=options.completer), []
    for person in sorted({photo.parent for photo in london.photos(options.folder, "test")}):
        heads = [reconstruct(person / f"neutral_{view}.webp") for view in _VIEWS]
        tiles = [heads[0].render(-60, _TILE_PX), *(head.render(0, _TILE_PX) for head in heads)]
        rows.append(np.hstack([tile[:, 25:-25] for tile in tiles]))
    Image.fromarray(np.vstack([np.hstack(rows[i : i + 2]) for i in range(0, len(rows) - 1, 2)])).save(
        options.out, quality=88
    )
