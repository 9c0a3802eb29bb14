"""Completion by a generator of the face window, at any size of texture."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from uvkit.completers.learned.fidelity import Fidelity, face_pixels
from uvkit.completers.mirror import MirrorCompleter
from uvkit.geometry import maps, window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.device import as_maps, resident
from uvkit.geometry.mesh import smoothstep
from uvkit.interfaces import Completer, HeadModel, Renderer
from uvkit.io.entries import read_entry
from uvkit.io.texture_model import read_texture_model
from uvkit.io.weights import SHIPPED
from uvkit.networks.stored import for_inference
from uvkit.registry import COMPLETERS, GENERATORS
from uvkit.structures import Fit, FullUV, Observation, PartialUV, Photo

_ATLAS_SIZE = 160
_EDGE_TEXELS = (16, 18)  # down and across the window, over which it gives way to what lies outside
_ONE_SIDED = (0.2, 0.4)  # between these greatest differences in visibility from the twin, a photo hides a side
_LOPSIDED, _FAR_SHADE = 0.05, 0.2  # how much darker that side may get than its twin, and at all, in the logarithm
_GREY = 0.02  # a photo whose channels differ by less, on average, has next to no colour


def _inward(width: float) -> Tensor:
    steps = torch.arange(window.SIZE)
    return smoothstep(torch.minimum(steps, steps.flip(0)), 0, width)


def _far_side_lift(change: Tensor, visibility: Tensor) -> Tensor:
    """What keeps a change from putting the hidden side in shadow.

    Where a profile is brightest at its edge, a generator guesses at a side light, and paints a step down the face.
    """
    strips, coarse = (window.SIZE // 4, window.SIZE // 2), (window.SIZE // 8,) * 2
    light, seen = maps.blur(maps.resize(change, strips), 2.5, 0.8), maps.blur(maps.resize(visibility, coarse), 3)
    outseen = seen.flip(3) - seen
    far = smoothstep(maps.resize(outseen, strips), 0, 0.02) * smoothstep(outseen.amax((2, 3), True), *_ONE_SIDED)
    lift = (light.flip(3) - _LOPSIDED - light).relu()
    lift += (-_FAR_SHADE - maps.blur(light + far * lift, 1.5, 3)).relu()
    return maps.resize(far * lift, change.shape[2:])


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
        self.eye_regression = read_texture_model().eyes.float()
        self.atlas = Atlas(renderer, head_model.layout, _ATLAS_SIZE)
        # The generator has seen mostly dark hair, and `mirror` knows this person's, so that keeps the scalp's sides.
        scalp, ears, forward = (
            as_maps(window.cut(self.atlas.spread(values)))
            for values in (head_model.regions["scalp"], head_model.regions["ears"], head_model.mean[:, 2].numpy())
        )
        self.sides, self.back = smoothstep(forward, 0.075, 0.055), smoothstep(forward, 0.06, 0.04)
        self.folds = 0.5 * smoothstep(ears, 0.6, 0.9)
        say = torch.outer(*map(_inward, _EDGE_TEXELS)) * (1 - scalp * self.sides)
        self.say = maps.blur(torch.maximum(say, ears), 2) * _inward(4)

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        return self.complete(observation.partial, observation.fit, seed)

    def each(self, photos: Sequence[Photo], partial: PartialUV, fit: Fit, *, seed: int) -> FullUV:
        return self.complete(partial, fit, seed)

    @torch.no_grad()
    def complete(self, partial: PartialUV, fit: Fit, seed: int) -> FullUV:
        seen, device = window.as_input(partial), next(self.generator.parameters()).device
        generated = self.generator(seen.to(device), window.noise(len(seen), seed, device)).to(seen).clamp(0, 1)
        eyes = (window.cues(generated) @ resident(self.eye_regression, seen.device)).exp().view(-1, 2, 3)
        full = self.mirror.complete(partial, seed, eyes)
        mirrored = window.cut_maps(full.texture).contiguous()
        fidelity = Fidelity(mirrored, seen, face_pixels(self.atlas, fit), self.allowed_error)
        change = fidelity.limit(self._change(mirrored, generated, seen)).mul_(resident(self.say, seen.device))
        part = window.part(full.texture)
        gain = change.exp_().contiguous(memory_format=torch.channels_last)
        part.mul_(maps.resize(gain, part.shape[2:])).clamp_(max=1)
        return full

    def _change(self, mirrored: Tensor, generated: Tensor, partial: Tensor) -> Tensor:
        """The logarithm of what turns the mirrored window into the generated one.

        It neither darkens the sides of the head with hair, nor gives colour to a grey photo. From the ears back, where
        the generator paints patterns, it holds only light, and the folds of the ears.
        """
        sides, back, folds = (resident(each, partial.device) for each in (self.sides, self.back, self.folds))
        change = ((generated.contiguous() + window.BLACK / 3) / (mirrored + window.BLACK / 3)).log_()
        change += _far_side_lift(change, partial[:, 3:])
        smooth = maps.resize(maps.blur(maps.resize(change, (64, 64)), 1.5), change.shape[2:])
        fine = change - smooth
        change.addcmul_(sides, smooth.clamp_(max=0), value=-1).addcmul_(back, fine - folds * fine[:, 1:2], value=-1)
        colours, weight = partial[..., ::4, ::4].contiguous().split([3, 1], 1)
        colourful = maps.total((colours.amax(1, True) - colours.amin(1, True)) * weight) / (maps.total(weight) + 1e-9)
        return change.mean(1, True).lerp(change, (colourful / _GREY).clamp(max=1))


@COMPLETERS.register_module(name="context_encoder")
class ContextEncoderCompleter(GeneratorCompleter):
    """The Context Encoder, UV-GAN's baseline, in the same frame."""

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, weights: str | Path = SHIPPED / "context_encoder.safetensors"
    ) -> None:
        super().__init__(head_model, renderer, weights)
