"""The Python interface to recognition."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from uvkit.apis.settings import settings_of, torch_device
from uvkit.apis.threads import on_each_core
from uvkit.errors import ConfigError, InputError
from uvkit.interfaces import Matcher
from uvkit.io.images import PhotoSource, read_photo
from uvkit.io.results import photos_in
from uvkit.matchers import Describer
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.engines import Engines
from uvkit.pipelines.faces import cut_face
from uvkit.plugins import build
from uvkit.registry import MATCHERS
from uvkit.structures import Embeddings, Fit, Landmarks, Photo


@dataclass(frozen=True)
class Verdict:
    score: float
    threshold: float
    same: bool

    @classmethod
    def of(cls, score: float, threshold: float) -> "Verdict":
        return cls(score, threshold, score >= threshold)


@dataclass(frozen=True)
class Search:
    matches: list[tuple[Path, Verdict]]  # the best first
    refused: list[InputError]  # one for each photo that was not compared


class Comparer:
    """A pipeline's recogniser and matcher, with the threshold that was calibrated for just those."""

    def __init__(
        self,
        pipeline: ReconstructionPipeline,
        settings: Mapping[str, Any],
        device: torch.device,
        false_accept_rate: float,
        engines: Engines,
        threshold: float | None = None,
    ) -> None:
        if missing := [key for key in ("recogniser", "matcher") if key not in settings]:
            raise ConfigError(
                f"the config lacks {', '.join(missing)}; start it with _base_ = 'uvkit::pipelines/default.py'"
            )
        if threshold is not None and not math.isfinite(threshold):
            raise ConfigError(f"the threshold must be a number from -1 to 1, not {threshold}")
        self.pipeline, self.device, self.rate, self.given = pipeline, device, false_accept_rate, threshold
        self.matcher: Matcher = build(MATCHERS, settings["matcher"])
        recogniser = engines.build("recogniser", settings["recogniser"], device)
        self.describer = Describer(pipeline.head_model, pipeline.renderer, recogniser, [self.matcher])
        calibration, matcher = settings.get("calibration") or {}, settings["matcher"]
        deployed = engines.by_stage.get("recogniser")
        holds = calibration.get("recogniser") == settings["recogniser"] and len(matcher) == 1
        holds &= not (deployed and deployed[1].weights and "weights" not in settings["recogniser"])
        self.thresholds = dict(calibration["thresholds"].get(matcher["type"], ())) if holds else {}

    @property
    def threshold(self) -> float:
        if self.given is not None:
            return self.given
        if not self.thresholds:
            raise ConfigError(
                "no threshold is calibrated for this recogniser and matcher; give --threshold, which "
                "`uvkit test configs/recognition/thresholds.py` measures"
            )
        if self.rate not in self.thresholds:
            raise ConfigError(
                f"the calibrated false accept rates are {', '.join(map(str, self.thresholds))}, not {self.rate}"
            )
        return self.thresholds[self.rate]

    def describe(self, photo: Photo, landmarks: Landmarks, fit: Fit | None = None) -> Embeddings:
        face = cut_face(self.pipeline, photo, landmarks, bool(self.describer.painters), fit)
        return self.describer([face], self.device)

    def scores(self, probes: Embeddings, gallery: Embeddings) -> np.ndarray:
        """Every probe against every face of the gallery (P, G)."""
        return np.stack([self.matcher(probe[[0] * len(gallery)], gallery).clamp(-1, 1).numpy() for probe in probes])


def only_face(pipeline: ReconstructionPipeline, photo: Photo, largest: bool) -> Landmarks:
    first, *others = pipeline.find_faces(photo, every=not largest)
    if others and not largest:
        raise InputError(
            f"{photo.name}: shows {len(others) + 1} faces; crop it to one, or take the largest with --largest"
        )
    return first


class Verifier:
    """Compares faces across poses. A photo with several faces is refused, unless the `largest` is to be taken.

    The threshold is the one calibrated for `false_accept_rate`, unless `threshold` gives another.
    """

    def __init__(
        self,
        config: str | os.PathLike[str] | None = None,
        *,
        matcher: str | None = None,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
        largest: bool = False,
        engine: str | os.PathLike[str] | None = None,
        device: str = "cpu",
    ) -> None:
        settings, on = settings_of(config, matcher=matcher, engine=engine), torch_device(device)
        self.pipeline, self.largest = ReconstructionPipeline.from_config(settings, on), largest
        self.comparer = Comparer(self.pipeline, settings, on, false_accept_rate, self.pipeline.engines, threshold)
        self.pipeline.engines.check_used()

    def _describe(self, source: PhotoSource) -> Embeddings:
        photo = read_photo(source)
        return self.comparer.describe(photo, only_face(self.pipeline, photo, self.largest))

    def embed(self, photos: Sequence[PhotoSource]) -> Embeddings:
        """The embeddings of each photo's face, worked out on every core."""
        if not isinstance(photos, list | tuple) or not photos:
            raise InputError("embed takes a list of one photo or more")
        return Embeddings.cat(list(on_each_core(self._describe, photos)))

    def scores(self, probes: Embeddings, gallery: Embeddings) -> np.ndarray:
        """The score (P, G) of each probe against each face of the gallery."""
        return self.comparer.scores(probes, gallery)

    def __call__(self, first: PhotoSource, second: PhotoSource) -> Verdict:
        threshold = self.comparer.threshold
        return Verdict.of(self.scores(*self.embed([first, second])).item(), threshold)

    def search(self, photo: PhotoSource, gallery: str | os.PathLike[str] | Iterable[Path]) -> Search:
        """One face against the photos of a folder, or of a list. The false accept rate is that of each comparison."""
        threshold, probe = self.comparer.threshold, self._describe(photo)
        paths = photos_in(Path(gallery)) if isinstance(gallery, str | os.PathLike) else list(gallery)

        def compare(path: Path) -> Verdict | InputError:
            try:
                score = self.scores(probe, self._describe(path)).item()
            except InputError as error:
                return type(error)(*error.args)  # without the traceback, which holds the photo
            return Verdict.of(score, threshold)

        found = list(zip(paths, on_each_core(compare, paths), strict=True))
        matches = [(path, verdict) for path, verdict in found if isinstance(verdict, Verdict)]
        refused = [error for _, error in found if isinstance(error, InputError)]
        return Search(sorted(matches, key=lambda match: -match[1].score), refused)
