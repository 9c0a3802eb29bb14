"""Training sets for recognisers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from mmcv.transforms import Compose

from uvkit.datasets.face_sets import FaceSet, Picture
from uvkit.errors import InputError
from uvkit.io.images import list_images
from uvkit.io.insightface import RecordFile
from uvkit.io.people import person_key, read_splits
from uvkit.registry import DATASETS, TRANSFORMS
from uvkit.structures import Face

_MOST_MISSES = 50
HELD_OUT = 5  # of the people of a folder with no `people.csv`, each this-many-th can be kept from training


def pictures_in(folder: Path, split: str | None = None) -> list[Picture]:
    """Each subfolder is a person, and so is each loose picture. With a `split`, only its people.

    Those are listed in `people.csv`. Without that, every fifth person is val and the others are train.
    """
    paths = list_images(folder)
    pictures = [Picture(path.relative_to(folder).parts[0], path) for path in paths]
    if split and (folder / "people.csv").exists():
        splits = read_splits(folder / "people.csv")
        pictures = [each for each in pictures if splits.get(person_key(each.person)) == split]
    elif split:
        held = set(sorted({each.person for each in pictures})[HELD_OUT - 1 :: HELD_OUT])
        pictures = [each for each in pictures if ("val" if each.person in held else "train") == split]
    if not pictures:
        raise InputError(
            f"{folder}: holds no {split or 'face'} pictures; give each person a subfolder, and name the folder with "
            "--cfg-options data_root=FOLDER"
        )
    return [Picture(f"{folder.name}/{each.person}", each.source) for each in pictures]


class Identities(FaceSet):
    """Each picture yields `samples` 8-bit crops through a `pipeline` of mmcv transforms, with its person's number.

    Sample `i` depends on `seed` and `i` alone. A picture with no face gives way to the next.
    """

    def __init__(
        self,
        pictures: Sequence[Picture],
        pipeline: list[dict[str, Any]],
        samples: int = 300,
        seed: int = 0,
        **faces: Any,
    ) -> None:
        super().__init__(pictures, **faces)
        self.samples, self.seed, self.pictures_of = samples, seed, defaultdict[int, list[int]](list)
        self.names, people = np.unique([picture.person for picture in pictures], return_inverse=True)
        self.people: list[int] = people.tolist()
        for index, person in enumerate(self.people):
            self.pictures_of[person].append(index)
        with TRANSFORMS.switch_scope_and_registry("uvkit"):
            self.pipeline = Compose(pipeline)

    def faces_of(self, person: int, most: int = 10) -> Iterator[Face]:
        different = {self.pictures[index]: index for index in self.pictures_of[person]}
        return islice(filter(None, map(self.face, different.values())), most)

    def __len__(self) -> int:
        return len(self.pictures) * self.samples

    def __getitem__(self, index: int) -> dict[str, Any]:
        rng = np.random.default_rng([self.seed, index])
        np.random.seed(rng.integers(2**32))  # which mmcv's transforms draw from
        for number in ((index + miss) % len(self.pictures) for miss in range(_MOST_MISSES)):
            if face := self.face(number):
                crop = self.pipeline({"face": face, "head_model": self.head_model, "rng": rng})["img"]
                return {"picture": np.ascontiguousarray(crop), "person": self.people[number]}
        raise InputError(f"{self.pictures[number].source}: shows no face, and nor do the pictures before it")


@DATASETS.register_module(name="identity_folders")
class IdentityFolders(Identities):
    """The people of `data_root`, or of `folders` in it. Each of those has a `split` and `repeats`, both optional."""

    def __init__(self, data_root: str, folders: dict[str, dict[str, Any] | None] | None = None, **rest: Any) -> None:
        parts = {name: part for name, part in (folders or {"": {}}).items() if part is not None}
        super().__init__(
            [
                picture
                for name, part in parts.items()
                for picture in pictures_in(Path(data_root, name), part.get("split")) * part.get("repeats", 1)
            ],
            **rest,
        )


def _picture_at(records: RecordFile, offset: int) -> bytes:
    return records.read(offset)[1]


@DATASETS.register_module(name="insightface_rec")
class InsightfaceRecords(Identities):
    """`train.rec` and `train.idx` in `data_root`."""

    def __init__(self, data_root: str, **rest: Any) -> None:
        records = RecordFile(Path(data_root, "train.rec"))
        super().__init__(
            [
                Picture(f"{records.read(offset)[0][0]:09.0f}", partial(_picture_at, records, offset))
                for offset in records.offsets
            ],
            **rest,
        )
