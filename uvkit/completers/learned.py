"""Completion by a generator of the face window, at any size of texture."""

from pathlib import Path

import cv2
import numpy as np

from uvkit.completers.mirror import MirrorCompleter
from uvkit.geometry import crops, window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.camera import project
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.poisson import membrane
from uvkit.geometry.sampling import resize, sample, shrink_weighted
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.io.generators import read_generator
from uvkit.io.texture_model import read_texture_model
from uvkit.io.weights import SHIPPED
from uvkit.networks.stored import for_inference
from uvkit.registry import COMPLETERS
from uvkit.structures import Fit, FullUV, Observation

_COARSE, _HALF, _ATLAS_SIZE = (64, 64), (128, 128), 160
_EDGE_TEXELS = 14  # of the window, over which its detail gives way to what lies outside
_HALF_RELIT = (0.05, 0.8)  # the range of the visibility at which a texel takes half of the generator's light


def _inward(side: int, width: float) -> np.ndarray:
    return smoothstep(np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.float32), 0, width)


@COMPLETERS.register_module(name="uvgan")
class GeneratorCompleter(Completer):
    """UV-GAN: a generator completes the face window, and the rest of the head is made to agree with it.

    `mirror` gives a whole atlas at full size, and the generator's window corrects it. So seen texels keep the photo's
    own detail, and filled ones have their twins' detail, or grain, below the size of the window's texels.

    Skin that the photo saw at a slant is dark, and would be a ring round the face from any other side. It takes the
    generator's light, as far as the face still matches the photo to `fidelity_db`.
    """

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        weights: str | Path = SHIPPED / "uvgan.safetensors",
        fidelity_db: float = 33.5,
    ) -> None:
        super().__init__()
        self.mirror, self.allowed_error = (
            MirrorCompleter(head_model, renderer, relight_rim=False),
            10 ** (-fidelity_db / 10),
        )
        self.generator = for_inference(read_generator(Path(weights), head_model.layout.id))
        self.eye_regression = read_texture_model().eyes.numpy()
        self.inside = np.outer(*[_inward(window.SIZE, _EDGE_TEXELS)] * 2)[..., None]
        # The correction dies away before the cut down the back of the head, and leaves eyes and teeth alone.
        steps, rows = np.arange(window.ATLAS_SIZE, dtype=np.float32), self.mirror.skin_share * window.ATLAS_SIZE
        down = smoothstep(steps, 0, window.ROWS.start) * (steps < rows)
        self.reach = np.outer(down, _inward(window.ATLAS_SIZE, window.COLUMNS.start))[..., None]
        self.atlas = Atlas(renderer, head_model.layout, _ATLAS_SIZE)

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        partial, device = window.as_input(observation.partial), next(self.generator.parameters()).device
        generated = self.generator(partial.to(device), window.noise(len(partial), seed).to(device)).clamp(0, 1)
        windows, seen = (maps.permute(0, 2, 3, 1).numpy(force=True) for maps in (generated, partial))
        eyes = [np.exp(window.cues(maps) @ self.eye_regression).reshape(2, 3) for maps in windows]
        full = self.mirror.complete(observation.partial, seed, eyes)
        for i, atlas in enumerate(full.texture.permute(0, 2, 3, 1).numpy()):
            change = self._change(window.cut(atlas), windows[i], seen[i], self._face_pixels(observation.fit[i]))
            gain = self._over_the_atlas(change)
            cv2.multiply(atlas, resize(gain, atlas.shape), atlas)
            np.minimum(atlas, 1, out=atlas)
        return full

    def _face_pixels(self, fit: Fit) -> np.ndarray:
        """For each texel of a half-size window, the photo's area that it covers within the hull of the landmarks."""
        to_square = crops.around(fit.landmarks_68[0].numpy(), 1.1, window.SIZE)
        hull = cv2.convexHull(crops.transform(to_square, fit.landmarks_68[0].numpy()).round().astype(np.int32))
        inside = cv2.fillConvexPoly(np.zeros((window.SIZE, window.SIZE), np.float32), hull, (1,))
        places = crops.transform(to_square, project(fit.vertices, fit.camera)[0, :, :2].numpy())
        places = resize(window.cut(self.atlas.spread(places)), _HALF)
        down, across = np.gradient(places, axis=(0, 1))
        return sample(inside, places, 0) * np.abs(down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0])

    def _change(
        self, mirrored: np.ndarray, generated: np.ndarray, partial: np.ndarray, pixels: np.ndarray
    ) -> np.ndarray:
        """The logarithm of what turns the mirrored window into the generated one. Seen texels change only smoothly."""
        change = np.log((generated + window.BLACK / 3) / (mirrored + window.BLACK / 3))
        visibility, kept = partial[..., 3], smoothstep(partial[..., 3], *window.KEPT)
        light = membrane(*shrink_weighted(change, kept, _COARSE))
        slant = cv2.GaussianBlur(resize(visibility, _COARSE), (0, 0), 1)[..., None]
        detail = (change - resize(light, kept.shape)) * (1 - kept[..., None])

        half = np.s_[::2, ::2]
        pixels = pixels * (visibility[half] > 0)
        base, photo = mirrored[half] * np.exp(detail[half]), np.ascontiguousarray(partial[half][..., :3])

        def taken(limit: float) -> np.ndarray:
            return light / (1 + (slant / limit) ** 3)

        low, high = _HALF_RELIT
        for _ in range(6):
            errors = (base * resize(np.exp(taken(middle := (low + high) / 2)), _HALF) - photo) ** 2
            allowed = (pixels.ravel() @ errors.reshape(-1, 3)).mean() <= self.allowed_error * pixels.sum()
            low, high = (middle, high) if allowed else (low, middle)
        return resize(taken(low), kept.shape) + detail

    def _over_the_atlas(self, change: np.ndarray) -> np.ndarray:
        """The window's change as a gain on the whole atlas."""
        gain = np.exp(window.paste(cv2.GaussianBlur(resize(change, _COARSE), (0, 0), 2)) * self.reach)
        inner = resize(gain[window.ROWS, window.COLUMNS], change.shape)
        inner += self.inside * (np.exp(change) - inner)
        gain[window.ROWS, window.COLUMNS] = window.paste(inner)[window.ROWS, window.COLUMNS]
        return gain


@COMPLETERS.register_module(name="context_encoder")
class ContextEncoderCompleter(GeneratorCompleter):
    """The Context Encoder, UV-GAN's baseline, in the same frame."""

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, weights: str | Path = SHIPPED / "context_encoder.safetensors"
    ) -> None:
        super().__init__(head_model, renderer, weights)
