"""The folder that `uvkit deploy` writes. docs/deploying.md describes its files."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from uvkit.errors import WeightsError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Exported:
    backend: str  # onnx or tensorrt
    precision: str  # fp32 or fp16
    file: str
    sha256: str  # of that file
    weights_sha256: str  # of the torch module that it stands in for
    weights: str | None  # a file in the folder that the stage is built from, if not from the pipeline's own
    inputs: dict[str, list[int | str]]
    outputs: list[str]
    agreement_db: dict[str, float]  # with torch, for each runtime that was run
    built_for: dict[str, str | None] | None = None  # of a TensorRT engine


@dataclass(frozen=True)
class Manifest:
    uv_layout: str
    networks: dict[str, Exported]

    def encode(self) -> bytes:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1).encode()

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        try:
            stored: dict[str, Any] = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise WeightsError(f"{path}: is in format {stored['format_version']}; upgrade uvkit to read it")
            return cls(stored["uv_layout"], {name: Exported(**entry) for name, entry in stored["networks"].items()})
        except OSError as error:
            raise WeightsError(
                f"{path}: cannot be read ({error.strerror}); name a folder that `uvkit deploy` wrote"
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise WeightsError(f"{path}: is damaged, or was not written by uvkit") from error
