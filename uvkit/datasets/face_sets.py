"""Pictures of known people, whose heads are made once and kept in a cache."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import Dataset

from uvkit import __version__
from uvkit.errors import NoFaceError
from uvkit.io.configs import DEFAULT_PIPELINE, read_config
from uvkit.io.faces import read_face, write_face
from uvkit.io.images import decode_photo, read_file
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.faces import cut_face, face_of_crop
from uvkit.pipelines.reconstruction import STAGES
from uvkit.plugins import build
from uvkit.registry import HEAD_MODELS
from uvkit.structures import Face


@dataclass(frozen=True)
class Picture:
    person: str
    source: Path | Callable[[], bytes]

    def read(self) -> bytes:
        return read_file(self.source) if isinstance(self.source, Path) else self.source()


class FaceSet(Dataset):
    """A picture's largest face is its person's. Heads are made by the config `head_pipeline`, and kept under `cache`.

    Without `heads`, the pictures are taken to be crops by ArcFace's five points, and nothing is fitted.
    """

    def __init__(
        self,
        pictures: Sequence[Picture],
        heads: bool = True,
        cache: str = "work_dirs/faces",
        head_pipeline: str | Path = DEFAULT_PIPELINE,
    ) -> None:
        self.pictures, self.heads, self.settings = pictures, heads, read_config(head_pipeline).to_dict()
        self.head_model, self.metainfo = build(HEAD_MODELS, self.settings["head_model"]), dict[str, Any]()
        made_by = repr([__version__, *(self.settings.get(stage) for stage in ("head_model", *STAGES))])
        self.cache = Path(cache, hashlib.sha256(made_by.encode()).hexdigest()[:16])

    @cached_property
    def reconstruction(self) -> ReconstructionPipeline:
        return ReconstructionPipeline.from_config(self.settings, torch.device("cpu"))

    def face(self, index: int) -> Face | None:
        """None if the picture shows no face."""
        picture = self.pictures[index]
        data = picture.read()
        name = str(picture.source) if isinstance(picture.source, Path) else f"picture {index}"
        if not self.heads:
            return face_of_crop(self.head_model, decode_photo(data, name).pixels)
        if not (path := self.cache / f"{hashlib.sha256(data).hexdigest()[:32]}.npz").exists():
            photo = decode_photo(data, name)
            try:
                write_face(path, cut_face(self.reconstruction, photo, self.reconstruction.find_faces(photo)[0]))
            except NoFaceError:
                write_face(path, None)
        return read_face(path, self.head_model)

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {"face": self.face(index), "index": index}
