"""The Python interface to reconstruction."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, overload

import numpy as np

from uvkit.apis.fusing import Use, fuse
from uvkit.apis.settings import settings_of, torch_device
from uvkit.apis.threads import on_each_core, shared_out
from uvkit.apis.verifier import Comparer
from uvkit.errors import ConfigError, InputError, NoFaceError
from uvkit.interfaces import Renderer
from uvkit.io.images import PhotoSource, encode_png, read_photo
from uvkit.io.results import fit_record, write_mesh, write_result
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.engines import Engines
from uvkit.pipelines.reconstruction import or_raise
from uvkit.structures import Photo, TexturedHead
from uvkit.visualization.preview import preview
from uvkit.visualization.views import views


@dataclass(frozen=True, eq=False, repr=False)
class Head(TexturedHead):
    """A finished head that can save and draw itself."""

    photo: Photo
    renderer: Renderer

    @property
    def texture(self) -> np.ndarray:
        """The completed atlas (S, S, 3) in 8-bit RGB."""
        return self.mesh.texture

    def record(self) -> dict[str, Any]:
        """What `fit.json` holds."""
        return fit_record(self)

    def render(self, yaw_deg: float = 0.0, size: int = 512) -> np.ndarray:
        """An 8-bit RGB picture (size, size, 3). Positive yaw turns the nose to the right."""
        return next(views(self.renderer, self.mesh, [yaw_deg], size))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .glb, an .obj with its material and texture, or, without a suffix, a whole result folder."""
        if Path(path).suffix and not Path(path).is_dir():
            write_mesh(Path(path), self)
        else:
            self.save_folder(path)

    def save_folder(self, folder: str | os.PathLike[str], formats: Iterable[str] = ("glb",), **extra: Any) -> None:
        """Write what `uvkit reconstruct` writes for one head. `extra` goes into `fit.json`."""
        write_result(Path(folder), self, encode_png(preview(self.renderer, self.photo, self)), formats, **extra)

    def __repr__(self) -> str:
        return f"Head(photo={self.photo.name!r}, texture_size={len(self.texture)})"


class Reconstructor:
    """Turns photos into heads. The other arguments override the pipeline `config`."""

    def __init__(
        self,
        config: str | os.PathLike[str] | None = None,
        *,
        completer: str | None = None,
        texture_size: int | None = None,
        delight: bool | None = None,
        engine: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        batch_size: int | None = None,
    ) -> None:
        self.settings = settings_of(
            config,
            completer=completer,
            texture_size=texture_size,
            delight=delight,
            engine=engine,
            batch_size=batch_size,
        )
        self.device = torch_device(device)
        self.pipeline = ReconstructionPipeline.from_config(self.settings, self.device)
        self.pipeline.engines.check_used()

    @overload
    def __call__(self, photos: PhotoSource, *, mask: PhotoSource | None = None, seed: int = 0) -> Head: ...
    @overload
    def __call__(
        self, photos: list[Any] | tuple[Any, ...], *, mask: PhotoSource | None = None, seed: int = 0
    ) -> list[Head]: ...
    def __call__(self, photos: Any, *, mask: PhotoSource | None = None, seed: int = 0) -> Head | list[Head]:
        """The head of the largest face in a path, an RGB array or a PIL image; a list gives a list."""
        if not isinstance(photos, list | tuple):
            return next(self.heads(photos, all_faces=False, mask=mask, seed=seed))
        # Files are decoded in the threads. A PIL image that is listed twice would not bear that.
        sources = [each if isinstance(each, str | os.PathLike) else read_photo(each) for each in photos]
        hidden, batcher = None if mask is None else read_photo(mask), self.pipeline.batcher

        def work(part: Sequence[PhotoSource]) -> list[Head]:
            batches = batcher.gather((masked(read_photo(each), hidden) for each in part), lambda photo: photo)
            made = (pair for batch in batches for pair in sorted(self.each(batch, False, seed), key=itemgetter(0)))
            return [or_raise(head) for _, head in made]

        runs = shared_out(sources, batcher.size)
        parts = map(work, runs) if self.pipeline.completer.heavy else on_each_core(work, runs, spare_cores=False)
        return [head for part in parts for head in part]

    def heads(
        self, photo: PhotoSource, *, all_faces: bool = True, mask: PhotoSource | None = None, seed: int = 0
    ) -> Iterator[Head]:
        """The head of each face in one photo, largest first. What is black in `mask` is kept out of the texture."""
        photo = masked(read_photo(photo), None if mask is None else read_photo(mask))
        for _, head in self.each([photo], all_faces, seed):
            yield or_raise(head)

    def each(self, photos: Sequence[Photo], all_faces: bool, seed: int) -> Iterator[tuple[int, Head | NoFaceError]]:
        """A photo's number in the batch, with one of its heads or with why it has none."""
        _check_seed(seed)
        for i, made in self.pipeline(photos, all_faces, seed):
            yield i, made if isinstance(made, NoFaceError) else self._head(made, photos[i])

    def _head(self, head: TexturedHead, photo: Photo) -> Head:
        return Head(**vars(head), photo=photo, renderer=self.pipeline.renderer)

    def fuse(self, sources: PhotoSource | list[Any] | tuple[Any, ...], *, seed: int = 0) -> tuple[Head, list[Use]]:
        """One head from photos and videos of a person, and what became of each picture.

        The person is whoever shows in the most pictures. The fit and the expression are those of their first photo,
        or of a video's most frontal frame.
        """
        _check_seed(seed)
        sources = sources if isinstance(sources, list | tuple) else [sources]
        head, photo, uses = fuse(self.pipeline, self._comparer, sources, seed)
        return self._head(head, photo), uses

    @cached_property
    def _comparer(self) -> Comparer:
        """The default recogniser, whose threshold is known."""
        return Comparer(
            self.pipeline, settings_of(None), self.device, false_accept_rate=0.01, engines=Engines(None, "")
        )


def _check_seed(seed: int) -> None:
    if seed < 0:
        raise ConfigError(f"the seed must not be negative, but is {seed}")


def masked(photo: Photo, mask: Photo | None) -> Photo:
    if mask is None:
        return photo
    if mask.pixels.shape != photo.pixels.shape:
        sizes = [f"{picture.pixels.shape[1]}x{picture.pixels.shape[0]}" for picture in (photo, mask)]
        raise InputError(f"{photo.name}: is {sizes[0]} pixels, but the mask {mask.name} is {sizes[1]}")
    usable = mask.pixels[..., 1] > 127
    return replace(photo, usable=usable if photo.usable is None else usable & photo.usable)
