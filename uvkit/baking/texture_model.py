"""The statistical texture model, from UV sets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import avg_pool2d

from uvkit.completers.mirror.interior import Interior
from uvkit.geometry import window
from uvkit.geometry.device import as_maps
from uvkit.head_models import load_builtin
from uvkit.io.records import read_record
from uvkit.io.texture_model import write_texture_model
from uvkit.io.uvset import UVSet
from uvkit.renderers import CPURenderer
from uvkit.structures import TextureModel

_SHRINK, _COMPONENTS = 4, 40
_RIDGE = 1e-3


def _eye_regression(records: list[tuple[Path, float]]) -> torch.Tensor:
    """Ridge regression of the eyes' colours on the face's, over maps with their weights."""
    head, count = load_builtin(), window.ATLAS_SIZE
    rows = count - head.skin_rows(count)
    interior, table = Interior.of(head, CPURenderer(), (rows, count)), []
    for path, weight in records:
        texture, visibility = (as_maps(layer) / 255 for layer in read_record(path, "texture", "visibility").values())
        gains = interior.eye_colours(texture[:, :, -rows:], visibility[:, :, -rows:]).flatten()
        if gains.isfinite().all():
            table.append(np.sqrt(weight) * np.r_[window.cues(window.cut_maps(texture))[0], (gains + 0.01).log()])
    cues, colours = np.split(np.array(table), [-6], axis=1)
    ridge = np.diag([1e-9, *[_RIDGE] * (cues.shape[1] - 1)])
    return torch.from_numpy(np.linalg.solve(cues.T @ cues + ridge, cues.T @ colours))


def fit_texture_model(folders: Sequence[Path], out: Path) -> None:
    """Principal components of the training maps and their mirror images. Each set counts alike, whatever its size."""
    total, say, rows, records = (
        torch.zeros(3, window.SIZE, window.SIZE),
        torch.zeros(1, window.SIZE, window.SIZE),
        [],
        [],
    )
    for folder in folders:
        uv_set = UVSet.read(folder)
        entries = [entry for entry in uv_set.maps if uv_set.splits[entry.person] == "train"]
        for entry in entries:
            truth = torch.from_numpy(window.cut_truth(**read_record(folder / entry.file, "texture", "visibility")))
            logs, known = window.to_logs(truth[..., :3]).permute(2, 0, 1), (truth[..., 3] + 0.01) / len(entries)
            # Without its own tone, so that the mean shows no edge where only one of the sets saw the head.
            total, say = total + known * (logs - logs[window.FACE_CENTRE].mean((1, 2), keepdim=True)), say + known
            rows.append(avg_pool2d(logs, _SHRINK))
            records.append((folder / entry.file, 1 / len(entries)))
    shares = [share for _, share in records]
    maps, weights = torch.stack(rows), torch.tensor(shares)[:, None, None, None] / np.sum(shares)
    mean = (total + total.flip(2)) / (say + say.flip(2))
    coarse_centre = (..., *(slice(part.start // _SHRINK, part.stop // _SHRINK) for part in window.FACE_CENTRE[1:]))
    mean += (weights * maps)[coarse_centre].sum(0).mean((1, 2), keepdim=True)
    offsets = (maps - avg_pool2d(mean, _SHRINK)) * (weights / 2).sqrt()
    offsets = torch.cat([offsets, offsets.flip(3)])
    torch.manual_seed(0)
    _, spreads, axes = torch.svd_lowrank(offsets.flatten(1), min(2 * _COMPONENTS, len(offsets)), niter=4)
    basis = (axes * spreads).T[:_COMPONENTS].unflatten(1, offsets.shape[1:])
    residual = (offsets.square().sum(0) - basis.square().sum(0)).mean(0, keepdim=True).clamp(min=1e-4).sqrt()
    write_texture_model(out, TextureModel(mean, basis, residual, _eye_regression(records), uv_set.uv_layout), len(maps))
