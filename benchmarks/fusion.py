"""Whether five fused London views beat the best single one, on photos that neither used."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from london import hull_psnrs
from result_folders import Result

from uvkit import Reconstructor
from uvkit.io import london

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="London's folder")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    reconstructor, photos, rows = Reconstructor(), london.photos(options.folder, options.split), []
    for person in sorted({photo.parent for photo in photos}):
        neutral, smiling = (sorted(person.glob(f"{mood}_*.webp")) for mood in ("neutral", "smiling"))
        textures = [head.texture for head in (reconstructor.fuse(neutral)[0], *reconstructor(neutral))]
        with tempfile.TemporaryDirectory() as scratch:
            scores = []
            for photo in smiling:
                reconstructor(photo).save_folder(folder := Path(scratch, photo.stem), ["obj"])
                scores.append([next(hull_psnrs(photo, Result(folder), texture)) for texture in textures])
        fused, *single = np.mean(scores, 0)
        rows.append([fused, max(single), np.mean(scores, 0)[1:].mean(), np.array(scores)[:, 1:].max(1).mean()])
    fused, best, usual, matched = np.transpose(rows)
    print(f"fused {fused.mean():.2f} dB, and ahead of the best single view for {(fused > best).sum()} of {len(rows)}")
    print(f"best single view {best.mean():.2f}; mean view {usual.mean():.2f}; best for each photo {matched.mean():.2f}")
