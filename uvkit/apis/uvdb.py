"""Building a UV set from a folder of people."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from uvkit.apis.reconstructor import Reconstructor
from uvkit.apis.threads import on_each_core
from uvkit.errors import InputError
from uvkit.geometry import window
from uvkit.io.atomic import write_files
from uvkit.io.people import person_key, read_splits
from uvkit.io.records import write_record
from uvkit.io.uvset import MapEntry, Rejection, UVSet
from uvkit.uvdb.captures import Capture, find_captures
from uvkit.uvdb.maps import MapMaker

_TURNS = ("train", "val", "test", *["train"] * 17)  # 90% train, and three people are enough to fill every split
_WELL_SEEN = 0.3


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _fingerprint(capture: Capture) -> str:
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in capture.files if path.exists()]
    return _digest(repr(files))


def _build(maker: MapMaker, capture: Capture, out: Path) -> dict[str, Any]:
    """Write a capture's maps and then its receipt, unless the receipt shows that its files are done already."""
    key, fingerprint = _digest(capture.name), _fingerprint(capture)
    if (path := out / "captures" / f"{key}.json").exists():
        receipt = json.loads(path.read_bytes())
        if receipt["fingerprint"] == fingerprint and all((out / entry["file"]).exists() for entry in receipt["maps"]):
            return receipt
    frames, rejected = maker.select(capture)
    entries = []
    for number, arrays in enumerate(maker.maps(frames) if frames else []):
        write_record(out / (file := f"maps/{key}-{number}.npz"), **arrays)
        coverage = float((window.cut(arrays["visibility"]) > 255 * _WELL_SEEN).mean())
        entries.append(MapEntry(file, capture.person, round(coverage, 3), arrays["yaws_deg"].round(1).tolist()))
    receipt = {"fingerprint": fingerprint, "maps": list(map(asdict, entries)), "rejected": list(map(asdict, rejected))}
    write_files(path.parent, {path.name: json.dumps(receipt).encode()})
    return receipt


def build_uv_set(folder: Path, out: Path, reconstructor: Reconstructor | None = None) -> UVSet:
    """Make the complete maps of everyone in `folder`. A second run does only what is new or has changed.

    A person's split comes from `folder/people.csv`, else from the set's own protocol, else from the last run.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    captures = find_captures(folder)
    listed = read_splits(table) if (table := folder / "people.csv").exists() else {}
    splits = UVSet.read(out).splits if (out / "index.json").exists() else {}
    splits |= {capture.person: capture.split for capture in captures if capture.split}
    maker = MapMaker((reconstructor or Reconstructor(completer="mirror")).pipeline)
    work = on_each_core(lambda capture: _build(maker, capture, out), captures)
    receipts = list(tqdm(work, total=len(captures), unit="capture", disable=None))
    maps = [MapEntry(**entry) for receipt in receipts for entry in receipt["maps"]]
    for person in sorted({entry.person for entry in maps}, key=_digest):
        splits[person] = listed.get(person_key(person)) or splits.get(person) or _TURNS[len(splits) % len(_TURNS)]
    rejected = [Rejection(**entry) for receipt in receipts for entry in receipt["rejected"]]
    uv_set = UVSet(maker.pipeline.head_model.layout.id, splits, maps, rejected)
    uv_set.write(out)
    return uv_set
