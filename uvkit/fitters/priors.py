"""What a fit believes before it sees the photo, as settings and as the matrices that a step adds."""

from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from uvkit.geometry.posing import LIDS, LIPS
from uvkit.interfaces import HeadModel
from uvkit.structures.base import Structure

_RARE = ("mouthClose", "mouthLeft", "mouthRight")


@dataclass(frozen=True)
class Priors:
    """What is believed before the photo is seen. Identity is a standard normal."""

    expression_sigma: float = 0.35
    expression_sparsity: float = 4.0  # the cost of each unit of weight, which keeps unneeded expressions at zero
    asymmetry_sigma: float = 0.1  # between an expression's left and right
    shut_m: float = 0.0017  # lips or lids that are closer than this, or overlap, are taken to touch
    contact_sigma_m: float = 0.0003
    gap_sigma_m: float = 0.0006
    narrow_m: float = 0.005  # lids that are closer than this are blinking, not narrow
    distance_m: float = 1.3
    log_distance_sigma: float = 0.4
    log_focal_sigma: float = 0.15  # about a focal length that the photo states
    outlier_sigmas: float = 2.5  # a miss of this size counts half


def _partner(name: str) -> str:
    """The expression that usually moves with this one. The eyes turn the same way, so In pairs with Out."""
    if name in {"jawLeft", "jawRight", "mouthLeft", "mouthRight"} or not name.endswith("Left"):
        return name
    crossed = {"eyeLookInLeft": "eyeLookOutRight", "eyeLookOutLeft": "eyeLookInRight"}
    return crossed.get(name, name.removesuffix("Left") + "Right")


@dataclass(frozen=True, eq=False)
class Tables(Structure):
    """What a step reads of the head model and the priors. K is the expressions and then the identity."""

    mean: Annotated[Tensor, "V 3"]
    basis: Annotated[Tensor, "V 3 K"]
    gap_ids: Annotated[Tensor, "2 7"]  # upper and lower
    mean_gaps: Annotated[Tensor, "7"]
    gap_basis: Annotated[Tensor, "7 K"]
    identity_precision: Annotated[Tensor, "I I"]
    expression_precision: Annotated[Tensor, "E E"]
    expression_cost: Annotated[Tensor, "E"]
    blinks: Annotated[Tensor, "2 E"]  # picks the right eye's and the left's


def tables_of(head_model: HeadModel, priors: Priors) -> Tables:
    names = head_model.expression_names
    basis = torch.cat([head_model.expression_basis, head_model.identity_basis]).permute(1, 2, 0).contiguous()
    upper, lower = ids = head_model.landmarks_68[torch.tensor(LIPS + LIDS).T]
    gap_basis, unit = (basis[upper, 1] - basis[lower, 1]).double(), torch.eye(len(names), dtype=torch.float64)
    # Identity alone does not part the lips.
    held = gap_basis[: len(LIPS), len(names) :] / priors.contact_sigma_m
    # Lips that part in a smile usually leave the teeth together, and a mouth is seldom pushed sideways.
    rarity = [12.0 if name.startswith("jaw") or name in _RARE else 1.0 for name in names]
    differences = (unit - unit[[names.index(_partner(name)) for name in names]]) / priors.asymmetry_sigma
    return Tables(
        mean=head_model.mean,
        basis=basis,
        gap_ids=ids,
        mean_gaps=(head_model.mean[upper, 1] - head_model.mean[lower, 1]).double(),
        gap_basis=gap_basis,
        identity_precision=torch.eye(held.shape[1]) + held.T @ held,
        expression_precision=unit / priors.expression_sigma**2 + differences.T @ differences,
        expression_cost=priors.expression_sparsity * unit.new_tensor(rarity),
        blinks=unit[[names.index(name) for name in ("eyeBlinkRight", "eyeBlinkLeft")]],
    )
