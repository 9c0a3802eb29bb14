"""Pictures of a face from the front, and on its way through a face generator's latent space."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from uvkit.apis.render import check_size
from uvkit.apis.settings import settings_of, torch_device
from uvkit.completers.ostec.frontalise import Frontaliser, Projected
from uvkit.completers.ostec.portrait import Portrait
from uvkit.errors import ConfigError
from uvkit.geometry.sampling import resize
from uvkit.io.directions import SHIPPED_DIRECTIONS, read_directions
from uvkit.io.images import PhotoSource, read_photo, to_uint8
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.faces import cut_face
from uvkit.structures import Face


class Portraitist:
    """8-bit pictures (size, size, 3) of a photo's largest face, in FFHQ's crop.

    The generator and its projection are those of the config's `ostec` completer, or else the shipped ones.
    """

    def __init__(
        self,
        config: str | os.PathLike[str] | None = None,
        *,
        size: int = 512,
        completer: str | None = None,
        engine: str | os.PathLike[str] | None = None,
        device: str = "cpu",
    ) -> None:
        check_size(size)
        settings, self.size, self.device = (
            settings_of(config, completer=completer, engine=engine),
            size,
            torch_device(device),
        )
        self.pipeline = ReconstructionPipeline.from_config(settings, self.device)
        self.pipeline.engines.check_used()
        self.projection = settings["completer"].get("projection") or {}
        self.generator_name = self.projection.get("generator", {"type": "compact"})["type"]

    @cached_property
    def frontaliser(self) -> Frontaliser:
        return Frontaliser(self.pipeline.head_model, self.pipeline.renderer, **self.projection).to(self.device).eval()

    def face(self, source: PhotoSource) -> Face:
        photo = read_photo(source)
        return cut_face(
            self.pipeline, photo, self.pipeline.find_faces(photo)[0], map_size=min(max(2 * self.size, 256), 2048)
        )

    def frontalise(self, photo: PhotoSource, project: bool = False) -> np.ndarray:
        """The head rendered from the front, or that render projected into the generator."""
        face = self.face(photo)
        if project:
            return self.frontaliser.picture(self.frontaliser(face, self.size))
        portrait = Portrait(self.pipeline.head_model, self.pipeline.renderer, face, (0, 0), 2 * self.size)
        return to_uint8(resize(portrait.draw(np.asarray(face.texture) / np.float32(255)), (self.size, self.size)))

    def interpolate(self, photo: PhotoSource, other: PhotoSource | None = None, steps: int = 7) -> list[np.ndarray]:
        """From the photo's pose to the front, or from one person to an `other`, both from the front."""
        face = self.face(photo)
        first = self.frontaliser(face, self.size, frontal=other is not None)
        last = self.frontaliser(face if other is None else self.face(other), self.size)
        return [self._between(first, last, share) for share in np.linspace(0, 1, steps).tolist()]

    def _between(self, first: Projected, last: Projected, share: float) -> np.ndarray:
        latents, light = (torch.lerp(getattr(first, part), getattr(last, part), share) for part in ("latents", "light"))
        return to_uint8(self.frontaliser.drawn(latents, light, self.size))

    def edit(
        self, photo: PhotoSource, attribute: str, amounts: Sequence[float], directions: Path = SHIPPED_DIRECTIONS
    ) -> list[np.ndarray]:
        """The frontal face, moved by each amount along a direction of a file."""
        known = read_directions(directions, self.generator_name, self.frontaliser.projector.generator.latent_shape)
        if attribute not in known:
            raise ConfigError(f"{directions}: has no direction named {attribute!r}; choose from: {', '.join(known)}")
        if not all(map(math.isfinite, amounts)):
            raise ConfigError("each amount must be a finite number")
        projected, direction = self.frontaliser(self.face(photo), self.size), known[attribute].to(self.device)
        return [self.frontaliser.picture(projected, amount * direction) for amount in amounts]
