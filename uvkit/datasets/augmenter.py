"""albumentations, from a config and under our own seeds."""

from typing import Any

import albumentations
import numpy as np


class Augmenter:
    """Each step names a transform of albumentations by its `type`."""

    def __init__(self, steps: list[dict[str, Any]]) -> None:
        self.compose = albumentations.Compose(
            [getattr(albumentations, step["type"])(**{k: v for k, v in step.items() if k != "type"}) for step in steps]
        )

    def __call__(self, rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
        self.compose.set_random_seed(int(rng.integers(2**31)))
        return self.compose(image=picture)["image"]
