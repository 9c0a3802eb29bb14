"""Completing the eyeballs, the teeth and the mouth: the stock ones, tinted to match what was seen of them."""

import cv2
import numba
import numpy as np

from uvkit.geometry.atlas import Atlas
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize, sample
from uvkit.interfaces import HeadModel, Renderer

_IRIS_M = 0.0066
_GAZE = (0.0029, 0.0043)  # outwards and up, in the atlas: where London's irises lie, from the front of the eyeball
_GLINT_M = (0.0017, 0.0011)  # above the pupil, and its radius
_SQUARELY = 0.55  # the cornea bends the iris, so only this visibility shows its colour
_LEAST_SEEN = 0.08  # of a part, for its colour to be believed
_DIM_WHITE = 1.25  # with none seen, eye whites and teeth are this much brighter than the skin's red, and not too dark


@numba.njit(cache=True, nogil=True, fastmath={"contract", "arcp"}, error_model="numpy")
def _paint(
    stock: np.ndarray,
    shares: np.ndarray,
    tints: np.ndarray,
    saturation: float,
    light: float,
    askance: np.ndarray,
    texture: np.ndarray,
    kept: np.ndarray,
    out: np.ndarray,
) -> None:
    """`shares` are of white, iris, enamel, glint and eye. The first three have `tints`, or NaN where none is known."""
    height, width, _ = stock.shape
    for y in range(height):
        for x in range(width):
            twin, eye = width - 1 - x, shares[y, x, 4]
            grey = (stock[y, x, 0] + stock[y, x, 1] + stock[y, x, 2]) / 3
            for c in range(3):
                plain = grey + saturation * (stock[y, x, c] - grey)
                fill = plain * light
                for part in range(3):
                    if shares[y, x, part] > 0 and not np.isnan(tints[part, c]):
                        fill += shares[y, x, part] * (plain * tints[part, c] - fill)
                fill += shares[y, x, 3] * (light - fill)
                own = texture[y, x, c]
                own += eye * askance[int(x >= width / 2)] * (min(max(own, 0.85 * fill), 1.15 * fill) - own)
                # A mirrored eye would glint, and look, the other way.
                fill += kept[y, twin] * (1 - eye) * (texture[y, twin, c] - fill)
                out[y, x, c] = min(max(fill + kept[y, x] * (own - fill), 0), 1)


def _gazing(from_pupil: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """For each texel of the strip, the column and row that it takes the stock from, so that the eyes look ahead."""
    rows, columns = np.indices(eyes.shape, np.float32)
    size, middle = eyes.shape[1], (eyes.shape[1] - 1) / 2
    near = size * (eyes > 0.5) * smoothstep(np.linalg.norm(from_pupil, axis=2), 0.016, 0.009)
    return np.dstack([columns - _GAZE[0] * near * np.sign(columns - middle), rows + _GAZE[1] * near])


class Interior:
    """The strip of `shape` (rows, size) at the bottom of the atlas."""

    def __init__(self, head_model: HeadModel, renderer: Renderer, shape: tuple[int, int]) -> None:
        atlas = Atlas(renderer, head_model.layout, shape[1])
        mean = head_model.mean.numpy()
        from_pupil = np.c_[np.abs(mean[:, 0]), mean[:, 1:]] - mean[head_model.pupils()[1]]
        values = np.c_[from_pupil, head_model.regions["eyes"], head_model.regions["teeth"]]
        maps = atlas.spread(values)[-shape[0] :]
        places = _gazing(maps[..., :3], maps[..., 3])
        (x, y, z), (eyes, teeth) = (
            sample(maps[..., :3].copy(), places).transpose(2, 0, 1),
            maps[..., 3:].transpose(2, 0, 1),
        )
        radius, (height, width) = np.sqrt(x * x + y * y + z * z), _GLINT_M
        glint = 0.8 * eyes * smoothstep(np.sqrt(x * x + (y - height) ** 2 + z * z), 1.3 * width, 0.3 * width)
        self.stock = sample(resize(head_model.interior / np.float32(255), shape), places)
        eyes, self.teeth = eyes > 0.5, teeth > 0.5
        iris = eyes * smoothstep(radius, 0.97 * _IRIS_M, 0.87 * _IRIS_M)
        enamel = self.teeth * smoothstep(self.stock[..., 1] / self.stock[..., 0], 0.6, 0.8)
        self.shares = np.dstack([eyes - iris, iris, enamel, glint, eyes]).astype(np.float32)
        # Parts, as flat indices.
        core = np.flatnonzero(eyes & (radius > 0.4 * _IRIS_M) & (radius < 0.8 * _IRIS_M) & (y < 0.001))
        white = np.flatnonzero(eyes & (radius > 1.1 * _IRIS_M) & (radius < 1.7 * _IRIS_M) & (np.abs(y) < 0.003))
        self.enamel = np.flatnonzero(self.teeth & (self.stock[..., 1] > 0.7))
        self.eye_parts = (white, (0.5, 0.85)), (core, (0.2, 0.65))  # with the ranks that are typical
        self.iris_cores = [core[(core % shape[1] >= shape[1] / 2) == left] for left in (False, True)]

    def _gain(
        self, texture: np.ndarray, seen: np.ndarray, part: np.ndarray, ranks: tuple[float, float]
    ) -> np.ndarray | None:
        """The colour of the part's seen texels between two ranks of brightness, over the stock colour."""
        colours = texture.reshape(-1, 3).take(part[seen.take(part)], 0)
        if len(colours) <= _LEAST_SEEN * len(part):
            return None
        low, high = np.quantile(colours[:, 1], ranks, method="nearest")
        typical = colours[(colours[:, 1] >= low) & (colours[:, 1] <= high)]
        return typical.mean(0) / self.stock.reshape(-1, 3).take(part, 0).mean(0)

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
        saturation = min(1, np.ptp(skin_colour) / 0.04)  # a grey photo gets a grey mouth
        light = np.clip(_DIM_WHITE * skin_colour.max(), 0.6, 0.9)
        enamel = self._gain(texture, visibility > 0.15, self.enamel, (0.6, 0.9))
        tints = np.full((3, 3), np.nan, np.float32)
        for row, gain in enumerate((white, iris, enamel)):
            if gain is not None:
                if row != 1:  # lids and lips bleed into these, and they are never really red or dark
                    gain = (gain + 0.75 * (gain.mean() - gain)).clip(0.75 * light)
                tints[row] = gain.mean() + saturation * (gain - gain.mean())

        # From the side, a millimetre of misfit smears an iris round the eyeball, so the photo may only shade the stock.
        best = np.array([np.quantile(visibility.take(core), 0.9) for core in self.iris_cores], np.float32)
        # Through lips that are all but shut, the photo shows lip, not teeth.
        kept, slit = smoothstep(visibility, 0.1, 0.3), np.ones((1 + visibility.shape[1] // 256,) * 2, np.uint8)
        kept = np.where(self.teeth, cv2.morphologyEx(kept, cv2.MORPH_OPEN, slit), kept)
        out, askance = np.empty_like(self.stock), smoothstep(best, 0.65, 0.45)
        _paint(
            self.stock,
            self.shares,
            tints,
            float(saturation),
            float(light),
            askance,
            np.ascontiguousarray(texture),
            kept,
            out,
        )
        return out
