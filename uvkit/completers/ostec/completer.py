"""The progressive algorithm: view after view is rendered, projected, unwrapped and stitched in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from uvkit.completers.mirror import MirrorCompleter
from uvkit.completers.ostec import rules
from uvkit.completers.ostec.portrait import Portrait
from uvkit.completers.ostec.projection import Projector
from uvkit.errors import ConfigError
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import pose_deg
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize, sample
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.registry import COMPLETERS
from uvkit.structures import Face, FullUV, Observation

_PHOTO_WEIGHTS = {"soft": 2.0, "hard": 0.1}
_PROFILE_DEG = 30
_LEAST_SCORE = 0.4  # of the photo, for a texel to count as known
_KEPT = (0.15, 0.35)  # between these scores, the soft mode goes over to keeping the photo's texel as it is
_FAST_VIEWS = ((0, 0, 2.0), (-35, 0, 1.0), (35, 0, 1.0))


@COMPLETERS.register_module(name="ostec")
class OSTeC(Completer):
    """OSTeC: views of the head are projected into a face generator, and what that adds is stitched into the face.

    `views` are yaws, pitches and weights, in order. The `soft` mode keeps what the photo saw and its twin, `hard`
    redraws it, and `auto` is hard for a profile. Unknown texels start as `mirror`'s, and count for `guess_weight` in a
    projection. Maps are stitched at `resolution`², over borders of `blend`, a share of that. `projection` sets the
    `Projector`.
    """

    heavy = True

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        mode: str = "soft",
        views: Sequence[Sequence[float]] = _FAST_VIEWS,
        guess_weight: float = 0.3,
        resolution: int = 512,
        blend: float = 0.015,
        projection: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        if mode not in (*_PHOTO_WEIGHTS, "auto"):
            raise ConfigError(f"OSTeC's mode is soft, hard or auto, not {mode!r}")
        if not views or any(len(view) != 3 for view in views):
            raise ConfigError("OSTeC needs one view or more, each a yaw, a pitch and a weight")
        self.head_model, self.renderer, self.mode, self.views = head_model, renderer, mode, views
        self.guess_weight, self.sigma = guess_weight, blend * resolution
        self.mirror, self.projector = MirrorCompleter(head_model, renderer), Projector(head_model, **(projection or {}))
        self.atlas, regions = Atlas(renderer, head_model.layout, resolution), head_model.regions
        # Beyond the face, a generator's picture may show hair or the room where the mesh has skin.
        face = self.atlas.spread(regions["face"] * (1 - regions["scalp"]) * (1 - regions["ears"]) * regions["skin"])
        face = smoothstep(cv2.GaussianBlur(face, (0, 0), resolution / 60), 0.55, 0.95)
        self.skin = self.atlas.spread(regions["skin"])
        self.reach = np.where(self.skin > 0.5, face, self.atlas.spread(regions["eyes"]))

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        full, shape = self.mirror(observation, seed=seed), self.reach.shape
        for one, atlas in zip(observation, full.texture.permute(0, 2, 3, 1).numpy(), strict=True):
            start, visibility = resize(atlas, shape), one.partial.visibility[0, 0].numpy(force=True)
            turned = abs(pose_deg(one.fit.camera)[0, 0]) > _PROFILE_DEG
            mode = self.mode if self.mode != "auto" else "hard" if turned else "soft"
            if mode == "soft":  # the twin of skin that was seen is better than any generator's guess
                twins = visibility[:, ::-1] * resize(self.skin, visibility.shape)
                visibility = np.maximum(visibility, twins)
            finished = self._complete(Face(one.photo.pixels, one.fit), start, resize(visibility, shape), mode)
            change = resize((finished - start) * self.reach[..., None], atlas.shape)
            atlas += change if mode == "hard" else change * smoothstep(visibility, *_KEPT[::-1])[..., None]
        return replace(full, texture=full.texture.clamp_(0, 1))

    def _complete(self, person: Face, start: np.ndarray, visibility: np.ndarray, mode: str) -> np.ndarray:
        portraits = [Portrait(self.head_model, self.renderer, person, view[:2], len(start)) for view in self.views]
        places, seen = zip(*(portrait.places_and_scores(self.atlas) for portrait in portraits), strict=True)
        scores = np.stack([np.where(visibility > 0, visibility, np.float32(-1)), *seen])
        weights = [_PHOTO_WEIGHTS[mode], *(view[2] for view in self.views)]
        owners, textures, texture, normal = rules.dominant(scores, weights), [start], start, None
        for view, portrait in enumerate(portraits, 1):
            if (self.reach * (owners == view)).sum() < 0.02 * self.reach.sum():  # the photo leaves it nothing to add
                scores[view] = -1
                textures.append(start)
                continue
            known = np.where(rules.known_to(view, scores, owners, _LEAST_SCORE), 1, np.float32(self.guess_weight))
            picture, counted = portrait.draw(texture), portrait.draw(known * (0.15 + 0.85 * self.reach), 0)
            normal, light = self.projector(portrait.sketch(picture, counted, self.projector), normal)
            change = portrait.change(picture, self.projector, self.projector.generator.latents(normal), light)
            change -= rules.colour_cast(change, portrait.draw(self.reach, 0)[..., 0])
            shared = (scores[0] > 0.3) & (scores[0] < 0.6) & (weights[view] * scores[view] > 0.7) & (self.reach > 0.5)
            textures.append(rules.match_colours(texture + sample(change, places[view - 1]), texture, shared))
            texture = rules.stitch(textures, scores[: view + 1], weights[: view + 1], self.sigma)
        return texture
