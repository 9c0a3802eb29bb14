"""From a photo to textured heads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import torch

from uvkit import registry
from uvkit.errors import ConfigError, NoFaceError
from uvkit.interfaces import Completer, Detector, Fitter, HeadModel, Landmarker, Renderer
from uvkit.pipelines.batching import Batcher
from uvkit.pipelines.engines import Engines
from uvkit.pipelines.finding import Found, find_faces
from uvkit.pipelines.finishing import Finisher
from uvkit.pipelines.unwrap import Unwrapper
from uvkit.plugins import build
from uvkit.structures import Fit, Landmarks, Observation, PartialUV, Photo, TexturedHead

TEXTURE_SIZES = range(128, 4097)
STAGES = ("detector", "landmarker", "fitter", "completer")

Made = TexturedHead | NoFaceError
Outcome = TypeVar("Outcome")


def or_raise(outcome: Outcome | NoFaceError) -> Outcome:
    if isinstance(outcome, NoFaceError):
        raise outcome
    return outcome


class ReconstructionPipeline:
    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        detector: Detector,
        landmarker: Landmarker,
        fitter: Fitter,
        completer: Completer,
        texture_size: int,
        min_face_px: float,
        min_confidence: float,
        engines: Engines | None = None,
        delight: bool = False,
        device: torch.device | str = "cpu",
        batch_size: int = 32,
    ) -> None:
        if texture_size not in TEXTURE_SIZES:
            raise ConfigError(f"the texture size must be {TEXTURE_SIZES[0]} to {TEXTURE_SIZES[-1]}, not {texture_size}")
        self.head_model, self.renderer, self.unwrap = head_model, renderer, Unwrapper(head_model, renderer)
        self.detector, self.landmarker, self.fitter, self.completer = detector, landmarker, fitter, completer
        self.texture_size, self.min_face_px, self.min_confidence = texture_size, min_face_px, min_confidence
        self.engines = engines or Engines(None, head_model.layout.id)
        self.finisher = Finisher(head_model, renderer, texture_size, delight)
        self.batcher = Batcher(torch.device(device), batch_size, texture_size, completer.heavy)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], device: torch.device) -> "ReconstructionPipeline":
        """Build each stage that `configs/pipelines/default.py` names. They run on `device`."""
        settings = ("texture_size", "min_face_px", "min_confidence")
        if missing := [key for key in ("head_model", "renderer", *STAGES, *settings) if key not in config]:
            raise ConfigError(
                f"the config lacks {', '.join(missing)}; start it with _base_ = 'uvkit::pipelines/default.py'"
            )
        shared = {
            key: build(registry.COMPONENTS[f"{key}s"], config[key], device=device) for key in ("head_model", "renderer")
        }
        engines, built = Engines(config.get("engine"), shared["head_model"].layout.id), {}
        for key in STAGES:
            built[key] = engines.build(key, config[key], device, **shared)
        return cls(
            **shared,
            **built,
            **{key: config[key] for key in settings},
            engines=engines,
            device=device,
            **{key: config[key] for key in ("delight", "batch_size") if key in config},
        )

    @torch.no_grad()
    def find_faces(self, photo: Photo, every: bool = False) -> list[Landmarks]:
        """The faces that the landmarker confirms, largest first. Far smaller ones may be missing, unless `every`."""
        return or_raise(*self.faces_of([photo], every))

    def faces_of(self, photos: Sequence[Photo], every: bool) -> list[Found]:
        return find_faces(self.detector, self.landmarker, photos, every, self.min_face_px, self.min_confidence)

    def __call__(self, photos: Sequence[Photo], all_faces: bool = False, seed: int = 0) -> Iterator[tuple[int, Made]]:
        """A photo's number with its largest face's head, with every face's in turn, or with why it has none."""
        placed, faces = [photo.to(self.batcher.device) for photo in photos], []
        for i, found in enumerate(self.batcher.map(lambda part: self.faces_of(part, all_faces), placed)):
            if isinstance(found, NoFaceError):
                yield i, found
            else:
                faces += [(i, face, len(found)) for face in (found if all_faces else found[:1])]

        def heads(part: Sequence[tuple[int, Landmarks, int]]) -> list[tuple[int, Made]]:
            numbers, marks, counts = zip(*part, strict=True)
            own, landmarks = [placed[i] for i in numbers], Landmarks.cat(marks).to(self.batcher.device)
            fit = self.fitter.each(own, landmarks).to(self.batcher.device)
            partial = self.unwrap.each(own, fit, landmarks.masks, self.texture_size)
            return list(zip(numbers, self.complete(own, partial, fit, seed, counts), strict=True))

        yield from self.batcher.map(heads, faces)

    def complete(
        self, photos: Sequence[Photo], partial: PartialUV, fit: Fit, seed: int, faces_in_photos: Sequence[int]
    ) -> list[Made]:
        """The head of each observed face."""
        cause = "none of the face can be used; it is transparent or masked out"
        made: list[Made] = [NoFaceError(f"{photo.name}: {cause}") for photo in photos]
        if seen := [i for i, best in enumerate(partial.visibility.amax((1, 2, 3)).tolist()) if best > 0]:
            if len(seen) < len(photos):
                partial, fit = partial[torch.tensor(seen)], fit[torch.tensor(seen)]
            own, counts = [photos[i] for i in seen], [faces_in_photos[i] for i in seen]
            full = self.completer.each(own, partial, fit, seed=seed)
            for i, head in zip(seen, self.finisher(own, partial, fit, full, counts), strict=True):
                made[i] = head
        return made

    @torch.no_grad()
    def finish(self, observation: Observation, seed: int, faces_in_photo: int) -> TexturedHead:
        """The head of one observed face."""
        return or_raise(
            *self.complete([observation.photo], observation.partial, observation.fit, seed, [faces_in_photo])
        )
