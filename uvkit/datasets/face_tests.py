"""Test sets for recognition. Each has its `Protocol` in `metainfo`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uvkit.datasets.face_sets import FaceSet, Picture
from uvkit.datasets.identities import pictures_in
from uvkit.errors import InputError
from uvkit.io import multipie
from uvkit.io.images import list_images
from uvkit.io.insightface import read_pairs
from uvkit.io.people import person_key, read_column, read_text
from uvkit.registry import DATASETS
from uvkit.structures import Pairs, Protocol

_FOLDS = 10
_LONDON_POSES = ("front", "3quarter", "profile")


class FaceTest(FaceSet):
    def __init__(self, pictures: Sequence[Picture], protocol: dict[str, Any], **faces: Any) -> None:
        super().__init__(pictures, **faces)
        self.metainfo["protocol"] = Protocol(np.array([picture.person for picture in pictures]), **protocol)


@contextmanager
def _reading(root: str | Path, what: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ValueError, LookupError) as error:
        raise InputError(f"{root}: is not {what} ({error}); name that with --cfg-options data_root=FOLDER") from error


def _lines(path: Path) -> list[list[str]]:
    return [words for line in read_text(path).splitlines() if (words := re.findall(r"[^\s,]+", line))]


def _numbered(tests: dict[str, list[tuple[Picture, Picture, bool, int]]]) -> tuple[list[Picture], dict[str, Any]]:
    """The different pictures of some lists of pairs, and a protocol of those pairs."""
    numbers, pairs = dict[Picture, int](), {}
    for name, rows in tests.items():
        pictures = [[numbers.setdefault(picture, len(numbers)) for picture in row[:2]] for row in rows]
        pairs[name] = Pairs(np.array(pictures), *(np.array([row[column] for row in rows]) for column in (2, 3)))
    return list(numbers), {"pairs": pairs}


@DATASETS.register_module(name="cfp")
class CFP(FaceTest):
    """The `tests` FF and FP of the folder that holds CFP's Data and Protocol: the first `pairs` of each kind a fold."""

    def __init__(self, data_root: str, tests: Sequence[str] = ("FF", "FP"), pairs: int = 350, **faces: Any) -> None:
        root = Path(data_root)
        with _reading(root, "CFP"):
            paths = {path.parts[-3:]: path for path in list_images(root / "Data" / "Images")}
            listed = {
                (kind, number): Picture(Path(path).parts[-3], paths[Path(path).parts[-3:]])
                for kind in "FP"
                for number, path in _lines(root / "Protocol" / f"Pair_list_{kind}.txt")
            }
            found = {
                test: [
                    (listed[test[0], first], listed[test[1], second], name == "same", fold)
                    for fold in range(_FOLDS)
                    for name in ("same", "diff")
                    for first, second in _lines(root / f"Protocol/Split/{test}/{fold + 1:02}/{name}.txt")[:pairs]
                ]
                for test in tests
            }
        super().__init__(*_numbered(found), **faces)


@DATASETS.register_module(name="lfw")
class LFW(FaceTest):
    """The pairs of `pairs.txt`, in ten folds. The pictures are `name_0001` and so on, anywhere in the folder."""

    def __init__(self, data_root: str, **faces: Any) -> None:
        with _reading(data_root, "LFW with its pairs.txt"):
            paths = {path.stem: path for path in list_images(Path(data_root))}
            lines = [words for words in _lines(Path(data_root, "pairs.txt")) if len(words) > 2]

            def picture(name: str, number: str) -> Picture:
                return Picture(name, paths[f"{name}_{int(number):04}"])

            rows = [
                (picture(*w[:2]), picture(w[0] if len(w) == 3 else w[2], w[-1]), len(w) == 3, _FOLDS * i // len(lines))
                for i, w in enumerate(lines)
            ]
        super().__init__(*_numbered({"LFW": rows}), **faces)


@DATASETS.register_module(name="insightface_bin")
class InsightfacePairs(FaceTest):
    """The aligned pairs of a `.bin` `file`, in ten folds. `heads` is needed only by matchers that render."""

    def __init__(self, data_root: str, file: str, heads: bool = False, **faces: Any) -> None:
        encoded, same = read_pairs(Path(data_root, file))
        pictures = {data: Picture("unknown", partial(bytes, data)) for data in encoded}
        rows = [
            (pictures[encoded[2 * i]], pictures[encoded[2 * i + 1]], flag, _FOLDS * i // len(same))
            for i, flag in enumerate(same)
        ]
        super().__init__(*_numbered({Path(file).stem: rows}), heads=heads, **faces)


@DATASETS.register_module(name="london_poses")
class LondonPoses(FaceTest):
    """Every photo of the people in `split`, to be found among everyone's neutral frontal photos.

    Probes are grouped by view, and profiles also by each of `people.csv`'s `groups`. A template is one mood's view.
    """

    def __init__(self, data_root: str, split: str = "test", groups: Sequence[str] = (), **faces: Any) -> None:
        root = Path(data_root)
        pictures = [picture for picture in pictures_in(root) if Path(str(picture.source)).stem == "neutral_front"]
        gallery, probes, templates = list(range(len(pictures))), defaultdict(list), defaultdict(list)
        columns = [read_column(root / "people.csv", group) for group in groups]
        for picture in pictures_in(root, split):
            if picture not in pictures:
                pictures.append(picture)
            path, number = Path(str(picture.source)), pictures.index(picture)
            mood, *_, view = path.stem.split("_")
            templates[picture.person, view, mood].append(number)
            if number not in gallery:
                probes[view].append(number)
            for column in columns * (view == "profile"):
                probes[f"profile, {column[person_key(path.parent.name)]}"].append(number)
        with _reading(root, "the London Set"):
            table = [
                [[(templates[person, view, mood] * 2)[:2] for mood in ("neutral", "smiling")] for view in _LONDON_POSES]
                for person in sorted({person for person, _, _ in templates})
            ]
            protocol = {"gallery": gallery, "probes": dict(probes), "templates": np.array(table)}
        super().__init__(pictures, protocol, **faces)


@DATASETS.register_module(name="vggface2_poses")
class VGGFace2Poses(FaceTest):
    """The pose templates of `test_posetemp_imglist.txt`, whose pictures lie under `test/`."""

    def __init__(self, data_root: str, **faces: Any) -> None:
        with _reading(data_root, "VGGFace2 with its test_posetemp_imglist.txt"):
            names = [words[0] for words in _lines(Path(data_root, "test_posetemp_imglist.txt"))]
            templates = np.arange(len(names)).reshape(-1, 3, 2, 5)
        pictures = [Picture(Path(name).parts[0], Path(data_root, "test", name)) for name in names]
        super().__init__(pictures, {"templates": templates}, **faces)


@DATASETS.register_module(name="multipie_poses")
class MultiPIEPoses(FaceTest):
    """Multi-PIE's setting 2: the neutral pictures of the people after the first 200, by the size of their yaw.

    The gallery holds each person's earliest frontal picture in light 07.
    """

    def __init__(self, data_root: str, **faces: Any) -> None:
        shots = sorted(
            (shot, path)
            for path in list_images(Path(data_root))
            if (shot := multipie.parse(path.stem)) and shot.subject > multipie.TRAINING_PEOPLE and shot.recording == 1
        )
        gallery, probes = dict[int, int](), defaultdict(list)
        for number, (shot, _) in enumerate(shots):
            if shot.yaw_deg == 0 and shot.light == 7:
                gallery.setdefault(shot.subject, number)
            elif shot.yaw_deg:
                probes[f"{abs(shot.yaw_deg)}"].append(number)
        if not gallery:
            raise InputError(
                f"{data_root}: holds none of Multi-PIE's test people; name it with --cfg-options data_root="
            )
        pictures = [Picture(str(shot.subject), path) for shot, path in shots]
        super().__init__(pictures, {"gallery": list(gallery.values()), "probes": dict(probes)}, **faces)


@DATASETS.register_module(name="impostors")
class Impostors(FaceTest):
    """The people of each of `folders`, in its split, as a crowd to calibrate a threshold on."""

    def __init__(self, data_root: str, folders: dict[str, str | None], **faces: Any) -> None:
        pictures, crowds = list[Picture](), {}
        for name, split in folders.items():
            found = pictures_in(Path(data_root, name), split)
            crowds[name] = list(range(len(pictures), len(pictures) + len(found)))
            pictures += found
        super().__init__(pictures, {"crowds": crowds}, **faces)
