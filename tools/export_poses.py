"""Write a recogniser's training crops at synthesised poses, as identity folders. A second run goes on with them."""

import argparse
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from uvkit.apis.threads import on_each_core
from uvkit.datasets import FaceCrop, IdentityFolders, RandomPose
from uvkit.errors import UVKitError
from uvkit.io.atomic import write_files
from uvkit.io.images import encode_png


def export(folder: Path, out: Path, per_person: int, size: int, cache: str) -> None:
    people = IdentityFolders(str(folder), pipeline=[], cache=cache)
    turn, crop = RandomPose(prob=1), FaceCrop(size)

    def write(person: int) -> None:
        target = out / Path(people.names[person]).name
        faces = [] if target.exists() else list(people.faces_of(person, per_person))
        given = {"head_model": people.head_model, "rng": np.random.default_rng(person)}
        # Each photo comes once as it is, and then in turn at new poses.
        samples = (given | {"face": faces[i % len(faces)]} for i in range(per_person if faces else 0))
        crops = [crop(sample if i < len(faces) else turn(sample))["img"] for i, sample in enumerate(samples)]
        if crops:
            write_files(target, {f"{i:04}.png": encode_png(picture) for i, picture in enumerate(crops)})

    for _ in tqdm(on_each_core(write, range(len(people.names))), total=len(people.names), unit="person", disable=None):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a subfolder for each person")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--per-person", type=int, default=300, help="default: the paper's 300")
    parser.add_argument("--size", type=int, default=112)
    parser.add_argument("--cache", default="work_dirs/faces", help="where the heads are kept")
    options = parser.parse_args()
    try:
        export(options.folder, options.out, options.per_person, options.size, options.cache)
    except UVKitError as error:
        sys.exit(str(error))
