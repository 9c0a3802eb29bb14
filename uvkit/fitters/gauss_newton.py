"""Batched Gauss-Newton over camera, expression and identity, with analytic Jacobians.

The camera is held as a rotation, a shift, a scale s in pixels per metre and a distance d, so that a point p = R x lands
at centre + s (p_xy + shift) / (1 + p_z / d). Unlike focal length and distance, s and d barely trade against each other.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.fitters import kernels
from uvkit.fitters.kernels import CAMERA
from uvkit.geometry import crops
from uvkit.geometry.posing import LIDS, LIPS, posed
from uvkit.interfaces import HeadModel
from uvkit.structures import Camera, Fit
from uvkit.structures.base import Batch

_DISTANCE_RANGE_M = (0.25, 20.0)
_RARE = ("mouthClose", "mouthLeft", "mouthRight")
_LOCKED = 1e10
_WINK = 0.55


@dataclass(frozen=True, eq=False)
class Targets(Batch):
    """Pixels that vertices should land on. `whitening` turns a miss into standard deviations; zero ignores it."""

    vertex_ids: Annotated[Tensor, "B L"]
    points: Annotated[Tensor, "B L 2"]
    whitening: Annotated[Tensor, "B L 2 2"]

    @classmethod
    def isotropic(cls, vertex_ids: Tensor, points: Tensor, sigma_px: Tensor) -> "Targets":
        whitening = torch.eye(2, dtype=torch.float64) / sigma_px[..., None, None]
        return cls(vertex_ids.expand(len(points), -1), points.double(), whitening)

    def before(self, affine: np.ndarray) -> "Targets":
        """These targets in the picture that a similarity `affine` cut their own picture from."""
        points = torch.from_numpy(crops.transform(crops.invert(affine), self.points.numpy()))
        return replace(self, points=points, whitening=self.whitening @ torch.from_numpy(affine[:, :2]))

    def __add__(self, other: "Targets") -> "Targets":
        pairs = (self.vertex_ids, other.vertex_ids), (self.points, other.points), (self.whitening, other.whitening)
        return Targets(*(torch.cat(pair, 1) for pair in pairs))


@dataclass(frozen=True, eq=False)
class State(Batch):
    rotation: Annotated[Tensor, "B 3 3"]
    shift: Annotated[Tensor, "B 2"]
    scale: Annotated[Tensor, "B"]
    distance: Annotated[Tensor, "B"]
    centre: Annotated[Tensor, "B 2"]  # the principal point, which is not fitted
    stated_focal_px: Annotated[Tensor, "B"]  # NaN where the photo states none
    gaps: Annotated[Tensor, "B 7"]  # of the lips and the lids in metres, where they were measured; else NaN
    expression: Annotated[Tensor, "B E"]
    identity: Annotated[Tensor, "B I"]

    def camera(self) -> Camera:
        K = torch.eye(3, dtype=torch.float64).repeat(len(self), 1, 1)
        K[:, 0, 0] = K[:, 1, 1] = self.scale * self.distance
        K[:, :2, 2] = self.centre
        return Camera(K.float(), self.rotation.float(), torch.cat([self.shift, self.distance[:, None]], 1).float())

    def as_fit(self, head_model: HeadModel, confidence: Tensor) -> Fit:
        return posed(head_model, self.camera(), self.identity.float(), self.expression.float(), confidence)

    def moved(self, step: Tensor) -> "State":
        split = CAMERA + self.expression.shape[1]
        return replace(
            self,
            rotation=torch.from_numpy(np.array([cv2.Rodrigues(turn)[0] for turn in step[:, :3].numpy()]))
            @ self.rotation,
            shift=self.shift + step[:, 3:5],
            scale=self.scale * step[:, 5].clamp(-1, 1).exp(),
            distance=(self.distance * step[:, 6].clamp(-0.5, 0.5).exp()).clamp(*_DISTANCE_RANGE_M),
            expression=(self.expression + step[:, CAMERA:split]).clamp(0, 1),
            identity=self.identity + step[:, split:],
        )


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


class Solver:
    def __init__(self, head_model: HeadModel, priors: Priors) -> None:
        self.head_model, self.priors = head_model, priors
        names = head_model.expression_names
        self.split = CAMERA + len(names)
        self.basis = torch.cat([head_model.expression_basis, head_model.identity_basis]).permute(1, 2, 0).contiguous()
        upper, lower = head_model.landmarks_68[torch.tensor(LIPS + LIDS).T]
        self.mean_gaps = (head_model.mean[upper, 1] - head_model.mean[lower, 1]).double().numpy()
        self.gap_basis = (self.basis[upper, 1] - self.basis[lower, 1]).double().numpy()
        # Identity alone does not part the lips.
        held = self.gap_basis[: len(LIPS), len(names) :] / priors.contact_sigma_m
        self.identity_precision = np.eye(held.shape[1]) + held.T @ held
        unit = np.eye(len(names))
        # Lips that part in a smile usually leave the teeth together, and a mouth is seldom pushed sideways.
        rarity = [12.0 if name.startswith("jaw") or name in _RARE else 1.0 for name in names]
        self.expression_cost = priors.expression_sparsity * np.array(rarity)
        differences = (unit - unit[[names.index(_partner(name)) for name in names]]) / priors.asymmetry_sigma
        self.blinks = [names.index(name) for name in ("eyeBlinkRight", "eyeBlinkLeft")]
        self.expression_precision = unit / priors.expression_sigma**2 + differences.T @ differences

    def start(self, targets: Targets, lenses: Tensor | None = None) -> State:
        """The mean head under the best scaled orthographic camera.

        `lenses` (B, 3) are principal points and focal lengths. Where they are NaN, the axis runs through the face.
        """
        weight = targets.whitening.square().sum((2, 3))[..., None]
        weight = weight / weight.sum(1, keepdim=True)
        shape = self.head_model.mean[targets.vertex_ids].double()
        middle, pixel = (weight * shape).sum(1, keepdim=True), (weight * targets.points).sum(1, keepdim=True)
        weighted = (weight * (shape - middle)).mT
        affine = torch.linalg.solve(weighted @ (shape - middle), weighted @ (targets.points - pixel)).mT
        left, sigma, right = torch.linalg.svd(affine, full_matrices=False)
        rows, scale = left @ right, sigma.mean(1).clamp(min=1e-3)
        lenses = scale.new_full((len(targets), 3), math.nan) if lenses is None else lenses.double()
        centre = torch.where(lenses[:, :2].isnan(), pixel[:, 0], lenses[:, :2])
        distance = (lenses[:, 2] / scale).nan_to_num(self.priors.distance_m)
        return State(
            rotation=torch.cat([rows, torch.linalg.cross(rows[:, :1], rows[:, 1:])], 1),
            shift=(pixel[:, 0] - centre) / scale[:, None] - (middle @ rows.mT)[:, 0],
            scale=scale,
            distance=distance.clamp(*_DISTANCE_RANGE_M),
            centre=centre,
            gaps=scale.new_full((len(targets), len(LIPS + LIDS)), math.nan),
            stated_focal_px=lenses[:, 2],
            expression=scale.new_zeros(len(targets), self.split - CAMERA),
            identity=scale.new_zeros(len(targets), len(self.head_model.identity_basis)),
        )

    def with_gaps(self, state: State, targets: Targets) -> State:
        """A landmarker knows how far apart two lips or lids are far better than where they are."""
        wanted = self.head_model.landmarks_68[torch.tensor(LIPS + LIDS).T]
        found, where = (targets.vertex_ids[0] == wanted[..., None]).max(2)
        up, (upper, lower) = state.rotation[:, None, :2, 1], targets.points[:, where].unbind(1)
        gaps = ((upper - lower) * up).sum(2) / (up.square().sum(2) * state.scale[:, None])
        # It seldom dares to shut one eye wholly, so from the front, an eye far narrower than the other is winking.
        eyes = gaps[:, len(LIPS) :].view(-1, 2, 2)
        winking = (eyes.mean(2) < _WINK * eyes.mean(2).flip(1)) & (state.rotation[:, 2, :1].abs() < 0.5)
        eyes[winking] = 0
        return replace(state, gaps=torch.where(found.all(0), gaps * (gaps > self.priors.shut_m), math.nan))

    def linearise(self, state: State, targets: Targets, basis: Tensor) -> tuple[Tensor, Tensor]:
        """Whitened misses (B, L, 2) and their Jacobian (B, L, 2, P), given the targets' rows of the basis."""
        misses = torch.empty(targets.points.shape, dtype=torch.float64)
        jacobian = basis.new_empty(*misses.shape, CAMERA + basis.shape[-1])
        inputs = (
            self.head_model.mean.numpy()[targets.vertex_ids.numpy()],
            basis,
            torch.cat([state.expression, state.identity], 1).to(basis),
            state.rotation,
            np.column_stack([state.shift, state.scale, state.distance, state.centre]),
            targets.points,
            targets.whitening,
        )
        for view in zip(*map(np.ascontiguousarray, inputs), misses.numpy(), jacobian.numpy(), strict=True):
            kernels.linearise(*view)
        return misses, jacobian

    def refine(
        self,
        state: State,
        targets: Targets,
        iterations: int,
        one_person: bool = False,
        expected_expression: Tensor | None = None,
        term: Callable[[State], tuple[Tensor, Tensor]] | None = None,
    ) -> State:
        """Take steps from `state`. With `one_person`, the batch shares one identity.

        `term` gives the Gauss-Newton Hessian (B, P, P) and the gradient (B, P) of any further cost.
        """
        basis = self.basis[targets.vertex_ids]
        expected, narrow, shut = np.zeros(state.expression.shape), self.priors.narrow_m, self.priors.shut_m
        blinks = (narrow - state.gaps.numpy()[:, len(LIPS) :].reshape(-1, 2, 2).mean(2)) / (narrow - shut)
        expected[:, self.blinks] = np.nan_to_num(blinks).clip(0, 1)
        cost = self.expression_cost * (1 - expected)
        expected = expected if expected_expression is None else expected_expression.numpy()
        ignored = ~targets.whitening.flatten(2).any(2)
        for iteration in range(iterations):
            misses, jacobian = self.linearise(state, targets, basis)
            # Outliers are judged against the typical miss while that is large, so a poor start rejects nothing.
            squared = misses.square().sum(2)
            typical = squared.masked_fill(ignored, math.nan).nanmedian(1, True).values
            weight = 1 / (1 + squared / (self.priors.outlier_sigmas**2 * typical.clamp(min=1)))
            weighted = (jacobian * weight[..., None, None].to(jacobian)).flatten(1, 2).mT
            hessian = (weighted @ jacobian.flatten(1, 2)).double()
            gradient = (weighted @ misses.flatten(1)[..., None].to(jacobian))[..., 0].double()
            if term is not None:
                more_hessian, more_gradient = term(state)
                hessian, gradient = hessian + more_hessian, gradient + more_gradient
            systems = torch.cat([hessian, gradient[..., None]], 2).numpy()
            self._add_priors(systems, state, expected, cost, contact=iteration >= iterations // 2)
            state = state.moved(torch.from_numpy(self._bounded_step(state, systems, one_person)))
        return state

    def _add_priors(
        self, systems: np.ndarray, state: State, expected: np.ndarray, cost: np.ndarray, contact: bool
    ) -> None:
        """`systems` (B, P, P + 1) hold Hessians and then gradients. With `contact`, narrow gaps are closed."""
        hessian, gradient, expression = systems[..., :-1], systems[..., -1], slice(CAMERA, self.split)
        weights, measured, focal_px = state.expression.numpy(), state.gaps.numpy(), state.stated_focal_px.numpy()
        # A stated focal length binds scale times distance. Without one, only the distance has a prior.
        stated = np.isfinite(focal_px)
        usual = np.where(stated, focal_px / state.scale.numpy(), self.priors.distance_m)
        sigma = np.where(stated, self.priors.log_focal_sigma, self.priors.log_distance_sigma)[:, None]
        lens = np.column_stack([stated, np.ones_like(stated)]) / sigma
        hessian[:, 5:7, 5:7] += lens[:, :, None] * lens[:, None]
        gradient[:, 5:7] += lens * np.log(state.distance.numpy() / usual)[:, None] / sigma
        hessian[:, expression, expression] += self.expression_precision
        gradient[:, expression] += (weights - expected) @ self.expression_precision + cost
        gaps = self.mean_gaps + np.hstack([weights, state.identity.numpy()]) @ self.gap_basis.T
        touching = np.where(np.isnan(measured), contact & (gaps < self.priors.shut_m), measured == 0)
        precision = touching / self.priors.contact_sigma_m**2 + (measured > 0) / self.priors.gap_sigma_m**2
        pull = self.gap_basis.T * precision[:, None]
        hessian[:, CAMERA:, CAMERA:] += pull @ self.gap_basis
        gradient[:, CAMERA:] += (pull @ np.where(measured > 0, gaps - measured, gaps)[..., None])[..., 0]

    def _bounded_step(self, state: State, systems: np.ndarray, one_person: bool) -> np.ndarray:
        """Lock at 0 or 1 the expressions that push past it, and solve again for the rest."""
        weights, expression = state.expression.numpy(), np.arange(CAMERA, self.split)
        push = systems[:, expression, -1]
        low, high = (weights <= 1e-6) & (push > 0), (weights >= 1 - 1e-6) & (push < 0)
        for _ in range(3):
            stiffness, locked = _LOCKED * (low | high), systems.copy()
            locked[:, expression, expression] += stiffness
            locked[:, expression, -1] += stiffness * (weights - high)
            step = self._step(state, locked, one_person)
            below, above = weights + step[:, expression] < -1e-4, weights + step[:, expression] > 1 + 1e-4
            if not (below | above).any():
                break
            low, high = low | below, high | above
        return step

    def _step(self, state: State, systems: np.ndarray, one_person: bool) -> np.ndarray:
        """Eliminate each view's own unknowns, then solve for the identity under its prior."""
        kernels.eliminate(systems, 0, self.split)
        reduced, identity = systems[:, self.split :, self.split :], state.identity.numpy()
        if one_person:
            reduced[:], identity = reduced.sum(0), identity[:1]
        reduced[..., :-1] += self.identity_precision
        reduced[..., -1] += identity @ self.identity_precision
        kernels.eliminate(systems, self.split, systems.shape[1])
        kernels.substitute(systems, solutions := np.empty(systems.shape[:2]))
        return -solutions
