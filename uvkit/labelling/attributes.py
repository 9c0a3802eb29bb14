"""Attributes of faces, and the directions of a face generator along which they change."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from uvkit.geometry import window
from uvkit.geometry.alignment import aligned_photo
from uvkit.geometry.camera import pose_deg
from uvkit.geometry.device import as_maps
from uvkit.geometry.regression import regress
from uvkit.interfaces import HeadModel
from uvkit.networks.stored import as_images
from uvkit.recognisers import OnnxRecogniser
from uvkit.structures import Face


def model_labels(face: Face, head_model: HeadModel, teacher: OnnxRecogniser) -> dict[str, float]:
    """Age and how male the face looks, by the HSE MobileNet's heads, and the smile by our own fit."""
    crop = as_images(torch.from_numpy(aligned_photo(face, teacher.size, teacher.box))[None])
    _, ages, male = teacher.runtime(teacher.scaled(crop))
    smiles = [head_model.expression_names.index(f"mouthSmile{side}") for side in ("Left", "Right")]
    return {
        "age": float(ages[0].numpy() @ np.arange(1, 101)),
        "gender": male.item(),
        "smile": face.fit.expression[0, smiles].mean().item(),
    }


def nuisances(face: Face) -> list[float]:
    """The colour of the cheeks and the pose, which photo sets confound with any label, and no edit should change."""
    return [
        *window.cues(as_maps(window.cut(np.asarray(face.texture))) / 255)[0, 1:4].tolist(),
        *pose_deg(face.fit.camera)[0, :2].abs().tolist(),
    ]


def fit_directions(
    latents: Tensor, labels: dict[str, list[float]], held: Sequence[list[float]] = ()
) -> dict[str, Tensor]:
    """How latents (N, D) move for one standard deviation of each label, with the others and `held` (N, K) fixed."""
    table = torch.tensor([*labels.values(), *zip(*held, strict=True)], dtype=torch.float32).T
    slopes, _ = regress([(table - table.mean(0)) / table.std(0).clamp(min=1e-9)], [latents])
    return dict(zip(labels, slopes.T[: len(labels)], strict=True))
