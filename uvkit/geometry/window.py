"""The face window: the part of the atlas, ear to ear and hairline to throat, that generators work on."""

from functools import lru_cache, reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from uvkit.geometry.device import on_cpu
from uvkit.geometry.maps import above, by_picture
from uvkit.geometry.maps import resize as resize_maps
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize
from uvkit.structures import PartialUV

SIZE = 256
ATLAS_SIZE = 512  # an atlas of this size has the window on whole texels:
ROWS, COLUMNS = slice(48, 400), slice(32, 480)
_SHAPE = ROWS.stop - ROWS.start, COLUMNS.stop - COLUMNS.start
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


@lru_cache(1)
def _noise(seed: int) -> Tensor:
    return torch.randn(1, 3, SIZE, SIZE, generator=torch.Generator().manual_seed(seed))


def noise(count: int, seed: int, device: torch.device | str = "cpu") -> Tensor:
    """A generator's second input. Every item of the batch gets the same, so none depends on its place."""
    return _noise(seed).to(device, copy=True).expand(count, -1, -1, -1)


def cut(atlas: np.ndarray) -> np.ndarray:
    """The window (256, 256, ...) of a whole atlas of any size."""
    if len(atlas) % ATLAS_SIZE:
        return cut(resize(atlas, (ATLAS_SIZE, ATLAS_SIZE)))
    inner = atlas[slices(len(atlas))]
    return resize(inner if len(atlas) == ATLAS_SIZE else resize(inner, _SHAPE), (SIZE, SIZE))


@on_cpu(by_picture(cut))
def cut_maps(atlases: Tensor) -> Tensor:
    """The windows (B, C, 256, 256) of whole atlases."""
    return resize_maps(resize_maps(atlases, (ATLAS_SIZE, ATLAS_SIZE))[..., ROWS, COLUMNS], (SIZE, SIZE))


def as_input(partial: PartialUV) -> Tensor:
    """A generator's first input (B, 4, 256, 256): the window's colours, 0 where unseen, and its visibility."""
    cover = cut_maps(above(partial.visibility, 0)).clamp(min=1e-6)
    return torch.cat([cut_maps(partial.texture).contiguous() / cover, cut_maps(partial.visibility)], 1)


def cut_truth(texture: np.ndarray, visibility: np.ndarray) -> np.ndarray:
    """The window (256, 256, 4) of a stored 8-bit map in floats: its colours, and how surely each was really seen."""
    colours, quality = (cut(layer) / np.float32(255) for layer in (texture, visibility))
    return np.dstack([colours, smoothstep(quality, *_KNOWN)])


def cues(windows: Tensor) -> Tensor:
    """1, and then the logarithms of the colours of the cheeks and of the brows (B, 7), of windows (B, 3, 256, 256)."""
    both = (windows + windows.flip(3)) / 2
    logs = [to_logs(both[..., rows, columns].mean((2, 3))) + 1 for rows, columns in _CUES]
    return torch.cat([windows.new_ones(len(windows), 1), *logs], 1)


def window_uv(uv: Tensor) -> Tensor:
    """The atlas's UV (..., 2) as the window's, which runs from 0 to 1 inside it."""
    low = torch.tensor([COLUMNS.start, ATLAS_SIZE - ROWS.stop]).to(uv)
    return (uv * ATLAS_SIZE - low) / torch.tensor(_SHAPE[::-1]).to(uv)


def slices(size: int) -> tuple[slice, ...]:
    """The rows and columns of the window in an atlas of `size`², to the nearest texel."""
    return tuple(
        slice(round(span.start * size / ATLAS_SIZE), round(span.stop * size / ATLAS_SIZE)) for span in (ROWS, COLUMNS)
    )


def part(atlases: Tensor) -> Tensor:
    """A view of the windows in atlases (B, C, S, S), at their own size."""
    rows, columns = slices(atlases.shape[2])
    return atlases[..., rows, columns]


def paste(maps: np.ndarray) -> np.ndarray:
    """An atlas (512, 512, C) that holds a window (h, w, C), whose edges run on outwards."""
    inner = resize(maps, _SHAPE)
    return np.pad(inner, [(span.start, ATLAS_SIZE - span.stop) for span in (ROWS, COLUMNS)] + [(0, 0)], "edge")
