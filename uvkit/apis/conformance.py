"""What the pipeline takes for granted of a completer, as checks that a plugin's author can run."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from uvkit.apis.settings import settings_of
from uvkit.geometry.similarity import psnr
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.samples import sample_photos
from uvkit.structures import Fit, FullUV, Observation, PartialUV

_SIZES = (256, 200)
_LEAST_DB = 25
_ROUNDING = 2e-3


class _Nonconforming(Exception):
    pass


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise _Nonconforming(otherwise)


class _Checks:
    """Each method's docstring is what it checks."""

    def __init__(self, pipeline: ReconstructionPipeline) -> None:
        self.pipeline, (self.photo,) = pipeline, sample_photos((50,))
        self.landmarks = pipeline.find_faces(self.photo)[0]
        self.fit = pipeline.fitter(self.photo, self.landmarks)

    @property
    def _seen(self) -> Observation:
        """A fresh one each time, in case the completer changes it."""
        return self._observe(_SIZES[0])

    def _observe(self, size: int) -> Observation:
        return Observation(self.pipeline.unwrap(self.photo, self.fit, self.landmarks.masks, size), self.fit, self.photo)

    @torch.no_grad()
    def _complete(self, observation: Observation) -> Tensor:
        full, partial = self.pipeline.completer(observation, seed=0), observation.partial
        _expect(isinstance(full, FullUV), f"it returns a {type(full).__name__}, not a FullUV")
        _expect(full.layout_id == partial.layout_id, f"it names the layout {full.layout_id}, not {partial.layout_id}")
        _expect(
            full.texture.shape == partial.texture.shape, f"it gives {full.texture.shape} for {partial.texture.shape}"
        )
        _expect(full.texture.is_floating_point() and full.texture.isfinite().all(), "some texels are not finite floats")
        _expect(
            -_ROUNDING <= full.texture.min() <= full.texture.max() <= 1 + _ROUNDING, "some texels lie outside [0, 1]"
        )
        return full.texture.cpu().clone()

    def _with(self, texture: Tensor) -> Observation:
        return replace(self._seen, partial=replace(self._seen.partial, texture=texture))

    def sizes(self) -> None:
        """gives an atlas of the size that it is given"""
        for size in _SIZES:
            self._complete(self._observe(size))

    def inputs(self) -> None:
        """leaves its input unchanged"""
        given, kept = (self._observe(_SIZES[0]) for _ in range(2))
        self._complete(given)
        for name in ("texture", "visibility"):
            _expect(torch.equal(getattr(given.partial, name), getattr(kept.partial, name)), f"it changed the {name}")

    def fills(self) -> None:
        """fills the unseen texels"""
        unseen = self._seen.partial.visibility[:, 0] == 0
        black = (self._complete(self._seen).amax(1)[unseen] == 0).float().mean()
        _expect(black < 0.05, f"{black:.0%} of them are still black")

    def keeps(self) -> None:
        """keeps the texels that were seen well"""
        db = psnr(self._complete(self._seen), self._seen.partial.texture, self._seen.partial.visibility > 0.6).item()
        _expect(db > _LEAST_DB, f"they match to {db:.0f} dB, and {_LEAST_DB} are needed")

    def repeats(self) -> None:
        """gives the same for the same seed, also from several threads"""
        first = self._complete(self._seen)
        with ThreadPoolExecutor(2) as pool:
            again, _ = pool.map(self._complete, [self._seen, self._with(self._seen.partial.texture / 2)])
        _expect((first - again).abs().mean() < _ROUNDING / 10, "a second call gave another texture")

    def batches(self) -> None:
        """gives each face of a batch what it gives it alone"""
        darker = self._with(self._seen.partial.texture / 2)
        both = Observation(PartialUV.cat([darker.partial, self._seen.partial]), Fit.cat([self.fit] * 2), self.photo)
        difference = (self._complete(both)[1:] - self._complete(self._seen)).abs().mean()
        _expect(difference < _ROUNDING, f"the second face differs by {difference:.3f} on average")

    def extremes(self) -> None:
        """copes with a black and a white photo"""
        for level in (0.0, 1.0):
            self._complete(self._with(level * (self._seen.partial.visibility > 0).expand(-1, 3, -1, -1)))


def check_completer(completer: str | None = None, config: Any = None) -> Iterator[tuple[str, str | None]]:
    """Each requirement, with how the named completer, or the config's, fails it, or None if it does not."""
    settings: Mapping[str, Any] = settings_of(config, completer=completer)
    checks = _Checks(ReconstructionPipeline.from_config(settings, torch.device("cpu")))
    methods: list[Callable[[], None]] = [getattr(checks, name) for name in vars(_Checks) if name[0] != "_"]
    for method in methods:
        try:
            method()
            failure = None
        except _Nonconforming as error:
            failure = str(error)
        except Exception as error:  # someone else's code can raise anything
            failure = f"it raised {error!r}"
        yield str(method.__doc__), failure
