"""The face window: the part of the atlas, ear to ear and hairline to throat, that generators work on."""

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.geometry.sampling import resize
from uvkit.structures import PartialUV

SIZE = 256
ATLAS_SIZE = 512  # an atlas of this size has the window on whole texels:
ROWS, COLUMNS = slice(48, 400), slice(32, 480)
SEEN = 0.1  # a texel of lower visibility says nothing
KEPT = (0.2, 0.4)  # between these visibilities a texel goes from a hint for the generator to a part of the result
BLACK = 0.03  # keeps ratios of dark colours calm


def to_logs(colours: Tensor) -> Tensor:
    """Colours in [0, 1] as logarithms, in which a change of light is a sum."""
    return (colours + BLACK).log()


def cut(atlas: np.ndarray) -> np.ndarray:
    """The window (256, 256, ...) of a whole atlas of any size."""
    return resize(resize(atlas, (ATLAS_SIZE, ATLAS_SIZE))[ROWS, COLUMNS], (SIZE, SIZE))


def cut_partial(partial: PartialUV) -> np.ndarray:
    """The windows (B, 256, 256, 4) of partial maps: their colours, 0 where unseen, and their visibility."""
    textures, visibilities = partial.texture.permute(0, 2, 3, 1).numpy(), partial.visibility[:, 0].numpy()
    windows = []
    for texture, visibility in zip(textures, visibilities, strict=True):
        cover = cut(cv2.threshold(visibility, 0, 1, cv2.THRESH_BINARY)[1])
        windows.append(np.dstack([cut(texture) / np.maximum(cover, 1e-6)[..., None], cut(visibility)]))
    return np.stack(windows)


def window_uv(uv: Tensor) -> Tensor:
    """The atlas's UV (..., 2) as the window's, which runs from 0 to 1 inside it."""
    low = torch.tensor([COLUMNS.start, ATLAS_SIZE - ROWS.stop]).to(uv)
    return (uv * ATLAS_SIZE - low) / torch.tensor([COLUMNS.stop - COLUMNS.start, ROWS.stop - ROWS.start]).to(uv)
