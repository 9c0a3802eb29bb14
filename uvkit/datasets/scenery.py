"""Backgrounds, occluders and light for training pictures."""

from pathlib import Path

import cv2
import numpy as np

from uvkit.geometry import crops
from uvkit.io.records import list_records, read_record


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: np.random.Generator, size: int, cells: int, channels: int = 1) -> np.ndarray:
    """Values (size, size, channels) of about unit spread that vary `cells` times across."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC).reshape(size, size, channels)


def blend(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """8-bit pictures mixed by `alpha` (H, W) in [0, 1]."""
    alpha = np.ascontiguousarray(alpha, np.float32)
    return cv2.blendLinear(over, under, alpha, 1 - alpha)


def relight(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Uneven light, sometimes with hard shadows."""
    field = smooth_noise(rng, len(picture), int(rng.integers(2, 5)))
    if rng.random() < 0.3:
        field = np.tanh(field * rng.uniform(2, 10))
    return (picture * np.exp(rng.uniform(0, 0.35) * field.clip(-2, 1))).clip(0, 255).astype(np.uint8)


class Scenery:
    """The scenes and cut-out objects of a data folder."""

    def __init__(self, root: Path) -> None:
        self.scenes, self.objects = (
            [read_record(path)["picture"] for path in list_records(root / name)] for name in ("scenes", "objects")
        )

    def background(self, rng: np.random.Generator, size: int) -> np.ndarray:
        if rng.random() < 0.3:
            colour = rng.uniform(0, 255) + rng.normal(0, rng.choice([5, 40, 120]), 3)
            wall = colour + rng.uniform(0, 25) * smooth_noise(rng, size, int(rng.integers(2, 12)))
            return wall.clip(0, 255).astype(np.uint8)
        scene = self.scenes[rng.integers(len(self.scenes))]
        extent = np.array(scene.shape[1::-1])
        affine = crops.crop_affine(rng.uniform(0, 1, 2) * extent, log_uniform(rng, 80, 600), size, rng.normal(0, 30))
        picture = cv2.warpAffine(scene, affine, (size, size), borderMode=cv2.BORDER_REFLECT)
        if rng.random() < 0.3:
            picture = np.ascontiguousarray(picture[..., rng.permutation(3)])
        for _ in range(rng.integers(4)):
            picture = blend(
                picture, *self.cut_out(rng, size, rng.uniform(0, size, 2), size * log_uniform(rng, 0.2, 1.5))
            )
        return picture

    def cut_out(
        self, rng: np.random.Generator, size: int, at: np.ndarray, side: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """An object `side` pixels long at a point of a `size`² picture: its colours and its alpha."""
        rgba = self.objects[rng.integers(len(self.objects))]
        extent = np.array(rgba.shape[1::-1])
        affine = crops.crop_affine(extent / 2, extent.max() * size / side, size, rng.normal(0, 50))
        affine[:, 2] += at - size / 2
        placed = crops.crop(rgba, affine, size, 0)
        return np.ascontiguousarray(placed[..., :3]), placed[..., 3] / np.float32(255)
