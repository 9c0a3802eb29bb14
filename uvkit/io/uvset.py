"""A UV set: complete maps, split by identity. docs/formats.md describes its files."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from uvkit.errors import InputError
from uvkit.io.atomic import write_files

FORMAT_VERSION = 1
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class MapEntry:
    file: str  # a record, relative to the set's folder
    person: str
    coverage: float  # the share of the face window that was really seen
    yaws_deg: list[float]  # of the photos whose own partial maps the record holds


@dataclass(frozen=True)
class Rejection:
    source: str
    reason: str


@dataclass(frozen=True)
class UVSet:
    uv_layout: str
    splits: dict[str, str]  # by person
    maps: list[MapEntry]
    rejected: list[Rejection]

    def write(self, folder: Path) -> None:
        write_files(
            folder, {"index.json": json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1).encode()}
        )

    @classmethod
    def read(cls, folder: Path) -> "UVSet":
        path = folder / "index.json"
        try:
            index = json.loads(path.read_bytes())
            if index["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: is in format {index['format_version']}; upgrade uvkit to read it")
            maps = [MapEntry(**entry) for entry in index["maps"]]
            return cls(index["uv_layout"], index["splits"], maps, [Rejection(**entry) for entry in index["rejected"]])
        except OSError as error:
            raise InputError(
                f"{folder}: holds no UV set. Put each person's photos or video in a subfolder of PEOPLE, and run "
                f"`uvkit build-uvdb PEOPLE -o {folder}`. Or name a set with --cfg-options data_root=FOLDER. "
                "configs/uvgan/uvgan_synthetic.py needs no data"
            ) from error
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: is damaged, or was not written by `uvkit build-uvdb`") from error
