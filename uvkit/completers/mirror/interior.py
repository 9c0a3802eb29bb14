"""Completing the eyeballs, the teeth and the mouth: the stock ones, tinted to match what was seen of them."""

import cv2
import numpy as np

from uvkit.geometry.atlas import Atlas
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.interfaces import HeadModel, Renderer

_IRIS_M = 0.0066
_GLINT_M = (0.0019, 0.001)  # above the pupil, and its radius
_SQUARELY = 0.55  # the cornea bends the iris, so only this visibility shows its colour
_LEAST_SEEN = 0.08  # of a part, for its colour to be believed
_DIM_WHITE = 1.25  # with none seen, eye whites and teeth are this much brighter than the skin's red, and not too dark


class Interior:
    """The strip of `shape` (rows, size) at the bottom of the atlas."""

    def __init__(self, head_model: HeadModel, renderer: Renderer, shape: tuple[int, int]) -> None:
        atlas = Atlas(renderer, head_model.layout, shape[1])
        mean = head_model.mean.numpy()
        from_pupil = np.c_[np.abs(mean[:, 0]), mean[:, 1:]] - mean[head_model.pupils()[1]]
        values = np.c_[from_pupil, head_model.regions["eyes"], head_model.regions["teeth"]]
        x, y, z, eyes, teeth = atlas.spread(values)[-shape[0] :].transpose(2, 0, 1)
        radius, (height, width) = np.sqrt(x * x + y * y + z * z), _GLINT_M
        self.glint = 0.6 * eyes * smoothstep(np.sqrt(x * x + (y - height) ** 2 + z * z), 1.3 * width, 0.3 * width)
        self.stock = resize(head_model.interior / np.float32(255), shape)
        self.eyes, self.teeth = eyes > 0.5, teeth > 0.5
        self.iris = self.eyes * smoothstep(radius, 0.97 * _IRIS_M, 0.87 * _IRIS_M)
        self.iris_core = self.eyes & (radius > 0.4 * _IRIS_M) & (radius < 0.8 * _IRIS_M) & (y < 0.001)
        self.white = self.eyes & (radius > 1.1 * _IRIS_M) & (radius < 1.7 * _IRIS_M) & (np.abs(y) < 0.003)
        self.enamel = self.teeth & (self.stock[..., 1] > 0.7)
        self.enamel_share = self.teeth * smoothstep(self.stock[..., 1] / self.stock[..., 0], 0.6, 0.8)
        self.eye_parts = (self.white, (0.5, 0.85)), (self.iris_core, (0.2, 0.65))  # with the ranks that are typical
        self.left = np.arange(shape[1]) >= shape[1] / 2

    def _gain(
        self, texture: np.ndarray, seen: np.ndarray, part: np.ndarray, ranks: tuple[float, float]
    ) -> np.ndarray | None:
        """The colour of the part's seen texels between two ranks of brightness, over the stock colour."""
        colours = texture[part & seen]
        if len(colours) <= _LEAST_SEEN * part.sum():
            return None
        low, high = np.quantile(colours[:, 1], ranks, method="nearest")
        return colours[(colours[:, 1] >= low) & (colours[:, 1] <= high)].mean(0) / self.stock[part].mean(0)

    def eye_colours(self, texture: np.ndarray, visibility: np.ndarray) -> np.ndarray | None:
        """The gains (2, 3) of the whites and of the irises, if both were seen."""
        gains = [self._gain(texture, visibility > _SQUARELY, *part) for part in self.eye_parts]
        return None if any(gain is None for gain in gains) else np.array(gains)

    def complete(
        self,
        texture: np.ndarray,
        visibility: np.ndarray,
        skin_colour: np.ndarray,
        likely_eyes: np.ndarray | None = None,
    ) -> np.ndarray:
        """`likely_eyes` stand in for `eye_colours` that the photo does not show."""
        eyes = self.eye_colours(texture, visibility)
        white, iris = next(pair for pair in (eyes, likely_eyes, (None, None)) if pair is not None)
        grey = self.stock.mean(-1, keepdims=True)
        saturation = min(1, np.ptp(skin_colour) / 0.04)  # a grey photo gets a grey mouth
        light = np.float32(np.clip(_DIM_WHITE * skin_colour.max(), 0.6, 0.9))
        fill = (grey + saturation * (self.stock - grey)) * light
        enamel = self._gain(texture, visibility > 0.15, self.enamel, (0.6, 0.9))
        for gain, weight in ((white, self.eyes - self.iris), (iris, self.iris), (enamel, self.enamel_share)):
            if gain is not None:
                if weight is not self.iris:  # lids and lips bleed into these, and they are never really red or dark
                    gain = (gain + 0.75 * (gain.mean() - gain)).clip(0.75 * light)
                tinted = (grey + saturation * (self.stock - grey)) * (gain.mean() + saturation * (gain - gain.mean()))
                fill += weight[..., None] * (tinted - fill)
        fill += self.glint[..., None] * (light - fill)

        # From the side, a millimetre of misfit smears an iris round the eyeball, so the photo may only shade the stock.
        kept, shaded = smoothstep(visibility, 0.1, 0.3), texture.clip(0.85 * fill, 1.15 * fill)
        for side in (self.left, ~self.left):
            askance = smoothstep(np.quantile(visibility[self.iris_core & side], 0.9), 0.65, 0.45)
            texture = texture + (askance * (self.eyes & side))[..., None] * (shaded - texture)
        # Through lips that are all but shut, the photo shows lip, not teeth.
        slit = np.ones((1 + len(self.left) // 256,) * 2, np.uint8)
        kept = np.where(self.teeth, cv2.morphologyEx(kept, cv2.MORPH_OPEN, slit), kept)
        mirrored = kept[:, ::-1] * ~self.eyes  # a mirrored eye would glint, and look, the other way
        fill += mirrored[..., None] * (texture[:, ::-1] - fill)
        return (fill + kept[..., None] * (texture - fill)).clip(0, 1)
