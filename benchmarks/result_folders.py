"""Run any program that writes uvkit's result folders, and read them back."""

import json
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from uvkit.geometry.shading import render
from uvkit.io.images import read_photo
from uvkit.io.obj import decode_obj
from uvkit.renderers import CPURenderer
from uvkit.structures import Camera, TexturedMesh


@dataclass
class Result:
    folder: Path

    @cached_property
    def record(self) -> dict:
        return json.loads((self.folder / "fit.json").read_text())

    @property
    def landmarks(self) -> np.ndarray:
        return np.array(self.record["landmarks_68"])

    @property
    def texture(self) -> np.ndarray:
        return read_photo(self.folder / "texture.png").pixels

    @cached_property
    def mesh(self) -> TexturedMesh:
        return TexturedMesh(*decode_obj((self.folder / "face.obj").read_bytes()), self.texture)

    def render(self, size: Sequence[int], texture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mesh wearing a texture, through its own camera, and where it covers the picture."""
        camera = Camera(*(torch.tensor([self.record["camera"][name]], dtype=torch.float64) for name in "KRt"))
        return render(CPURenderer(), replace(self.mesh, texture=texture), camera, size)


@contextmanager
def reconstructed(command: str, photos: Sequence[Path], options: str = "") -> Iterator[Mapping[Path, Result]]:
    """The result of each photo that gave a head."""
    with tempfile.TemporaryDirectory() as name:
        links = [Path(name, f"{i}{photo.suffix}") for i, photo in enumerate(photos)]
        for link, photo in zip(links, photos, strict=True):
            link.symlink_to(photo.resolve())
        arguments = [*map(str, links), "-o", f"{name}/out", "--format", "obj", *shlex.split(options)]
        subprocess.run([*shlex.split(command), "reconstruct", *arguments], check=False)
        folders = {photo: Path(name, "out", link.stem) for link, photo in zip(links, photos, strict=True)}
        results = {photo: Result(folder) for photo, folder in folders.items() if (folder / "fit.json").exists()}
        print(f"heads: {len(results)} of {len(photos)}")
        yield results
