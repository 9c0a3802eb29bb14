"""Completion by a generator of the face window, at any size of texture."""

from pathlib import Path

import cv2
import numpy as np

from uvkit.completers.learned.fidelity import Fidelity, face_pixels
from uvkit.completers.mirror import MirrorCompleter
from uvkit.geometry import window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.io.entries import read_entry
from uvkit.io.texture_model import read_texture_model
from uvkit.io.weights import SHIPPED
from uvkit.networks.stored import for_inference
from uvkit.registry import COMPLETERS, GENERATORS
from uvkit.structures import FullUV, Observation

_ATLAS_SIZE = 160
_EDGE_TEXELS = (16, 18)  # down and across the window, over which it gives way to what lies outside
_ONE_SIDED = (0.2, 0.4)  # between these greatest differences in visibility from the twin, a photo hides a side
_LOPSIDED, _FAR_SHADE = 0.05, 0.2  # how much darker that side may get than its twin, and at all, in the logarithm
_GREY = 0.02  # a photo whose channels differ by less, on average, has next to no colour


def _inward(width: float) -> np.ndarray:
    steps = np.arange(window.SIZE, dtype=np.float32)
    return smoothstep(np.minimum(steps, steps[::-1]), 0, width)


def _far_side_lift(change: np.ndarray, visibility: np.ndarray) -> np.ndarray:
    """What keeps a change from putting the hidden side in shadow.

    Where a profile is brightest at its edge, a generator guesses at a side light, and paints a step down the face.
    """
    strips, coarse = (window.SIZE // 4, window.SIZE // 2), (window.SIZE // 8,) * 2
    light = cv2.GaussianBlur(resize(change, strips), (0, 0), sigmaX=0.8, sigmaY=2.5)
    seen = cv2.GaussianBlur(resize(visibility, coarse), (0, 0), 3)
    outseen = seen[:, ::-1] - seen
    far = smoothstep(resize(outseen, strips), 0, 0.02)[..., None]
    far *= smoothstep(np.array(outseen.max()), *_ONE_SIDED)
    lift = np.maximum(light[:, ::-1] - _LOPSIDED - light, 0)
    lift += np.maximum(-_FAR_SHADE - cv2.GaussianBlur(light + far * lift, (0, 0), sigmaX=3, sigmaY=1.5), 0)
    return resize(far * lift, change.shape)


@COMPLETERS.register_module(name="uvgan")
class GeneratorCompleter(Completer):
    """UV-GAN: a generator completes the face window, and the rest of the head runs on from it.

    `mirror` gives a whole atlas at full size, and the generator's window corrects it. So seen texels keep the photo's
    own detail, and filled ones have their twins' detail, or grain, below the size of the window's texels.

    Skin that the photo saw at a slant is dark, and would be a ring round the face from any other side. It takes the
    generator's light and corrections, as far as the face still matches the photo to `fidelity_db`.
    """

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        weights: str | Path = SHIPPED / "uvgan.safetensors",
        fidelity_db: float = 34.2,
    ) -> None:
        super().__init__()
        self.mirror, self.allowed_error = (
            MirrorCompleter(head_model, renderer, relight_rim=False),
            10 ** (-fidelity_db / 10),
        )
        self.generator = for_inference(read_entry(Path(weights), GENERATORS, head_model.layout.id))
        self.eye_regression = read_texture_model().eyes.numpy()
        self.atlas = Atlas(renderer, head_model.layout, _ATLAS_SIZE)
        # The generator has seen mostly dark hair, and `mirror` knows this person's, so that keeps the scalp's sides.
        scalp, ears, forward = (
            window.cut(self.atlas.spread(values))
            for values in (head_model.regions["scalp"], head_model.regions["ears"], head_model.mean[:, 2].numpy())
        )
        self.sides = smoothstep(forward, 0.075, 0.055)[..., None]
        self.back, self.folds = smoothstep(forward, 0.06, 0.04)[..., None], 0.5 * smoothstep(ears, 0.6, 0.9)[..., None]
        say = np.outer(*map(_inward, _EDGE_TEXELS)) * (1 - scalp * self.sides[..., 0])
        self.say = (cv2.GaussianBlur(np.maximum(say, ears), (0, 0), 2) * _inward(4))[..., None]

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        partial, device = window.as_input(observation.partial), next(self.generator.parameters()).device
        generated = self.generator(partial.to(device), window.noise(len(partial), seed).to(device)).clamp(0, 1)
        windows, seen = (maps.permute(0, 2, 3, 1).numpy(force=True) for maps in (generated, partial))
        eyes = [np.exp(window.cues(maps) @ self.eye_regression).reshape(2, 3) for maps in windows]
        full = self.mirror.complete(observation.partial, seed, eyes)
        for i, atlas in enumerate(full.texture.permute(0, 2, 3, 1).numpy()):
            mirrored, pixels = window.cut(atlas), face_pixels(self.atlas, observation.fit[i])
            fidelity = Fidelity(mirrored, seen[i], pixels, self.allowed_error)
            change = self.say * fidelity.limit(self._change(mirrored, windows[i], seen[i]))
            part = atlas[window.slices(len(atlas))]
            cv2.threshold(cv2.multiply(part, resize(np.exp(change), part.shape), part), 1, 1, cv2.THRESH_TRUNC, part)
        return full

    def _change(self, mirrored: np.ndarray, generated: np.ndarray, partial: np.ndarray) -> np.ndarray:
        """The logarithm of what turns the mirrored window into the generated one.

        It neither darkens the sides of the head with hair, nor gives colour to a grey photo. From the ears back, where
        the generator paints patterns, it holds only light, and the folds of the ears.
        """
        change = cv2.log((generated + window.BLACK / 3) / (mirrored + window.BLACK / 3))
        change += _far_side_lift(change, partial[..., 3])
        smooth = resize(cv2.GaussianBlur(resize(change, (64, 64)), (0, 0), 1.5), change.shape)
        fine = change - smooth
        change -= self.sides * np.minimum(smooth, 0) + self.back * (fine - self.folds * fine[..., 1:2])
        few, grey = partial[::4, ::4], np.float32(1 / 3)
        saturation = min(1, np.average(np.ptp(few[..., :3], axis=2), weights=few[..., 3] + 1e-9) / _GREY)
        return change if saturation == 1 else change @ (grey + saturation * (np.eye(3, dtype=np.float32) - grey))


@COMPLETERS.register_module(name="context_encoder")
class ContextEncoderCompleter(GeneratorCompleter):
    """The Context Encoder, UV-GAN's baseline, in the same frame."""

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, weights: str | Path = SHIPPED / "context_encoder.safetensors"
    ) -> None:
        super().__init__(head_model, renderer, weights)
