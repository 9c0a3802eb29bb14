"""The face window: the part of the atlas, ear to ear and hairline to throat, that generators work on."""

from functools import reduce

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.structures import PartialUV

SIZE = 256
ATLAS_SIZE = 512  # an atlas of this size has the window on whole texels:
ROWS, COLUMNS = slice(48, 400), slice(32, 480)
FACE_CENTRE = np.s_[..., 80:208, 64:192]  # the 128² of the window round the nose
_CUES = np.s_[128:150, 160:185], np.s_[72:82, 148:176]
SEEN = 0.1  # a texel of lower visibility says nothing
KEPT = (0.2, 0.4)  # between these visibilities a texel goes from a hint for the generator to a part of the result
_KNOWN = (0.25, 0.45)  # and between these, a texel of a complete map becomes a truth to learn from
BLACK = 0.03  # keeps ratios of dark colours calm


def to_logs(colours: Tensor) -> Tensor:
    """Colours in [0, 1] as logarithms, in which a change of light is a sum."""
    return (colours + BLACK).log()


def ramp(values: Tensor, low: float, high: float) -> Tensor:
    """0 at `low`, 1 at `high`, and straight between."""
    return ((values - low) / (high - low)).clamp(0, 1)


def box_blur(maps: Tensor, side: int) -> Tensor:
    """The mean of the `side`² texels round each of maps (B, C, H, W). Sums of shifts are faster than pooling."""
    sums = pad(maps, [side // 2] * 4, "replicate")
    for axis in (2, 3):
        sums = reduce(torch.add, (sums.narrow(axis, shift, maps.shape[axis]) for shift in range(side)))
    return sums / side**2


def high_pass(maps: Tensor) -> Tensor:
    return maps - box_blur(maps, 5)


def noise(count: int, seed: int) -> Tensor:
    """A generator's second input. Every item of the batch gets the same, so none depends on its place."""
    return torch.randn(1, 3, SIZE, SIZE, generator=torch.Generator().manual_seed(seed)).expand(count, -1, -1, -1)


def cut(atlas: np.ndarray) -> np.ndarray:
    """The window (256, 256, ...) of a whole atlas of any size."""
    if len(atlas) == 2 * ATLAS_SIZE:  # the usual size, where bilinear halving is the same average, and faster
        return resize(cv2.resize(atlas[slices(len(atlas))], None, fx=0.5, fy=0.5), (SIZE, SIZE))
    return resize(resize(atlas, (ATLAS_SIZE, ATLAS_SIZE))[ROWS, COLUMNS], (SIZE, SIZE))


def cut_partial(partial: PartialUV) -> np.ndarray:
    """The windows (B, 256, 256, 4) of partial maps: their colours, 0 where unseen, and their visibility."""
    textures, visibilities = partial.texture.permute(0, 2, 3, 1).numpy(), partial.visibility[:, 0].numpy()
    windows = []
    for texture, visibility in zip(textures, visibilities, strict=True):
        cover = cut(cv2.threshold(visibility, 0, 1, cv2.THRESH_BINARY)[1])
        windows.append(np.dstack([cut(texture) / np.maximum(cover, 1e-6)[..., None], cut(visibility)]))
    return np.stack(windows)


def as_input(partial: PartialUV) -> Tensor:
    """A generator's first input (B, 4, 256, 256)."""
    return torch.from_numpy(cut_partial(partial)).permute(0, 3, 1, 2)


def cut_truth(texture: np.ndarray, visibility: np.ndarray) -> np.ndarray:
    """The window (256, 256, 4) of a stored 8-bit map in floats: its colours, and how surely each was really seen."""
    colours, quality = (cut(layer) / np.float32(255) for layer in (texture, visibility))
    return np.dstack([colours, smoothstep(quality, *_KNOWN)])


def cues(window: np.ndarray) -> np.ndarray:
    """1, and then the logarithms of the colours of the cheeks and of the brows of a window (256, 256, 3)."""
    both = (window + window[:, ::-1]) / 2
    return np.r_[1, *(np.log(both[patch].mean((0, 1)) + BLACK) + 1 for patch in _CUES)].astype(np.float32)


def window_uv(uv: Tensor) -> Tensor:
    """The atlas's UV (..., 2) as the window's, which runs from 0 to 1 inside it."""
    low = torch.tensor([COLUMNS.start, ATLAS_SIZE - ROWS.stop]).to(uv)
    return (uv * ATLAS_SIZE - low) / torch.tensor([COLUMNS.stop - COLUMNS.start, ROWS.stop - ROWS.start]).to(uv)


def slices(size: int) -> tuple[slice, ...]:
    """The rows and columns of the window in an atlas of `size`², to the nearest texel."""
    return tuple(
        slice(round(part.start * size / ATLAS_SIZE), round(part.stop * size / ATLAS_SIZE)) for part in (ROWS, COLUMNS)
    )


def paste(maps: np.ndarray) -> np.ndarray:
    """An atlas (512, 512, C) that holds a window (h, w, C), whose edges run on outwards."""
    inner = resize(maps, (ROWS.stop - ROWS.start, COLUMNS.stop - COLUMNS.start))
    return np.pad(inner, [(part.start, ATLAS_SIZE - part.stop) for part in (ROWS, COLUMNS)] + [(0, 0)], "edge")
