"""Completion by a generator of the face window, at any size of texture."""

from pathlib import Path

import cv2
import numpy as np

from uvkit.completers.mirror import MirrorCompleter
from uvkit.geometry import window
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.poisson import membrane
from uvkit.geometry.sampling import resize, shrink_weighted
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.io.generators import read_generator
from uvkit.io.weights import SHIPPED
from uvkit.networks.stored import for_inference
from uvkit.registry import COMPLETERS
from uvkit.structures import FullUV, Observation

_COARSE = (64, 64)
_EDGE_TEXELS = 14  # of the window, over which its detail gives way to what lies outside


def _inward(side: int, width: float) -> np.ndarray:
    return smoothstep(np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.float32), 0, width)


@COMPLETERS.register_module(name="uvgan")
class GeneratorCompleter(Completer):
    """UV-GAN: a generator completes the face window, and the rest of the head is made to agree with it.

    `mirror` gives a whole atlas at full size, and the generator's window corrects it. So seen texels keep the photo's
    own detail, and filled ones have their twins' detail, or grain, below the size of the window's texels.
    """

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, weights: str | Path = SHIPPED / "uvgan.safetensors"
    ) -> None:
        super().__init__()
        self.mirror = MirrorCompleter(head_model, renderer)
        self.generator = for_inference(read_generator(Path(weights), head_model.layout.id))
        self.inside = np.outer(*[_inward(window.SIZE, _EDGE_TEXELS)] * 2)[..., None]
        # The correction dies away before the cut down the back of the head, and leaves eyes and teeth alone.
        steps, rows = np.arange(window.ATLAS_SIZE, dtype=np.float32), self.mirror.skin_share * window.ATLAS_SIZE
        down = smoothstep(steps, 0, window.ROWS.start) * (steps < rows)
        self.reach = np.outer(down, _inward(window.ATLAS_SIZE, window.COLUMNS.start))[..., None]

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        full, partial = self.mirror(observation, seed=seed), window.as_input(observation.partial)
        device = next(self.generator.parameters()).device
        generated = self.generator(partial.to(device), window.noise(len(partial), seed).to(device)).clamp(0, 1)
        atlases, windows = (maps.permute(0, 2, 3, 1).numpy(force=True) for maps in (full.texture, generated))
        for atlas, maps, visibility in zip(atlases, windows, partial[:, 3].numpy(), strict=True):
            cv2.multiply(atlas, resize(self._gain(window.cut(atlas), maps, visibility), atlas.shape), atlas)
            atlas.clip(0, 1, out=atlas)
        return full

    def _gain(self, mirrored: np.ndarray, generated: np.ndarray, visibility: np.ndarray) -> np.ndarray:
        """What turns the mirrored atlas into the generated one, and leaves its well-seen texels as they are."""
        change = np.log((generated + window.BLACK / 3) / (mirrored + window.BLACK / 3))
        kept = smoothstep(visibility, *window.KEPT)
        # A generator may tint what it was shown, and has then tinted what it filled too.
        change -= resize(membrane(*shrink_weighted(change, np.float32(1) * (kept == 1), _COARSE)), kept.shape)
        change *= 1 - kept[..., None]
        smooth = cv2.GaussianBlur(resize(change, _COARSE), (0, 0), 2)
        outside = np.exp(window.paste(smooth) * self.reach)
        inner = resize(outside[window.ROWS, window.COLUMNS], kept.shape)
        inner += np.maximum(self.inside, kept[..., None]) * (np.exp(change) - inner)
        outside[window.ROWS, window.COLUMNS] = window.paste(inner)[window.ROWS, window.COLUMNS]
        return outside


@COMPLETERS.register_module(name="context_encoder")
class ContextEncoderCompleter(GeneratorCompleter):
    """The Context Encoder, UV-GAN's baseline, in the same frame."""

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, weights: str | Path = SHIPPED / "context_encoder.safetensors"
    ) -> None:
        super().__init__(head_model, renderer, weights)
