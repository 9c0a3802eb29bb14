"""Batched Gauss-Newton over camera, expression and identity, with analytic Jacobians.

The camera is held as a rotation, a shift, a scale s in pixels per metre and a distance d, so that a point p = R x lands
at centre + s (p_xy + shift) / (1 + p_z / d). Unlike focal length and distance, s and d barely trade against each other.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from uvkit.fitters.jacobian import CAMERA, linearise
from uvkit.fitters.priors import Priors, Tables, tables_of
from uvkit.geometry.device import resident
from uvkit.geometry.posing import LIDS, LIPS, posed
from uvkit.interfaces import HeadModel
from uvkit.structures import Camera, Fit
from uvkit.structures.base import Batch

_DISTANCE_RANGE_M = (0.25, 20.0)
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
        whitening = torch.eye(2, dtype=torch.float64, device=points.device) / sigma_px[..., None, None]
        return cls(vertex_ids.expand(len(points), -1), points.double(), whitening)

    def before(self, affines: np.ndarray) -> "Targets":
        """These targets in the pictures that similarities (B, 2, 3) cut their own pictures from."""
        linear, shift = torch.from_numpy(affines).to(self.points).split([2, 1], 2)
        points = (self.points - shift.mT) @ linear / linear[:, :1].square().sum(2, True)
        return replace(self, points=points, whitening=self.whitening @ linear[:, None])

    def __add__(self, other: "Targets") -> "Targets":
        pairs = (self.vertex_ids, other.vertex_ids), (self.points, other.points), (self.whitening, other.whitening)
        return Targets(*(torch.cat(pair, 1) for pair in pairs))


def _turned(rotation: Tensor, turn: Tensor) -> Tensor:
    """Rotations (B, 3, 3), and then turns (B, 3) about axes as long as their angles, by Rodrigues' formula."""
    angle, axis = turn.norm(dim=1)[:, None, None] / math.pi, turn[..., None]
    once = torch.linalg.cross(axis, rotation, dim=1)
    return rotation + angle.sinc() * once + (angle / 2).sinc().square() / 2 * torch.linalg.cross(axis, once, dim=1)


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
        K = torch.eye(3, dtype=torch.float64, device=self.scale.device).repeat(len(self), 1, 1)
        K[:, 0, 0] = K[:, 1, 1] = self.scale * self.distance
        K[:, :2, 2] = self.centre
        return Camera(K.float(), self.rotation.float(), torch.cat([self.shift, self.distance[:, None]], 1).float())

    def as_fit(self, head_model: HeadModel, confidence: Tensor | None = None) -> Fit:
        return posed(head_model, self.camera(), self.identity.float(), self.expression.float(), confidence)

    def moved(self, step: Tensor) -> "State":
        split = CAMERA + self.expression.shape[1]
        return replace(
            self,
            rotation=_turned(self.rotation, step[:, :3]),
            shift=self.shift + step[:, 3:5],
            scale=self.scale * step[:, 5].clamp(-1, 1).exp(),
            distance=(self.distance * step[:, 6].clamp(-0.5, 0.5).exp()).clamp(*_DISTANCE_RANGE_M),
            expression=(self.expression + step[:, CAMERA:split]).clamp(0, 1),
            identity=self.identity + step[:, split:],
        )


def _solved(systems: Tensor, sides: Tensor) -> Tensor:
    """Positive definite systems. These calls do not wait for a GPU to say whether they worked."""
    lower = torch.linalg.cholesky_ex(systems).L
    return torch.linalg.solve_triangular(lower.mT, torch.linalg.solve_triangular(lower, sides, upper=False), upper=True)


class Solver:
    """It works on the device that the targets are on."""

    def __init__(self, head_model: HeadModel, priors: Priors) -> None:
        self.head_model, self.priors, self.tables = head_model, priors, tables_of(head_model, priors)
        self.split = CAMERA + len(head_model.expression_names)

    def _at(self, batch: Targets | State) -> Tables:
        return resident(self.tables, (batch.points if isinstance(batch, Targets) else batch.scale).device)

    def start(self, targets: Targets, lenses: Tensor | None = None) -> State:
        """The mean head under the best scaled orthographic camera.

        `lenses` (B, 3) are principal points and focal lengths. Where they are NaN, the axis runs through the face.
        """
        weight = targets.whitening.square().sum((2, 3))[..., None]
        weight = weight / weight.sum(1, keepdim=True)
        shape = self._at(targets).mean[targets.vertex_ids].double()
        middle, pixel = (weight * shape).sum(1, keepdim=True), (weight * targets.points).sum(1, keepdim=True)
        weighted = (weight * (shape - middle)).mT
        affine = torch.linalg.solve(weighted @ (shape - middle), weighted @ (targets.points - pixel)).mT
        left, sigma, right = torch.linalg.svd(affine, full_matrices=False)
        rows, scale = left @ right, sigma.mean(1).clamp(min=1e-3)
        lenses = scale.new_full((len(targets), 3), math.nan) if lenses is None else lenses.to(scale)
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
        found, where = (targets.vertex_ids[0] == self._at(targets).gap_ids[..., None]).max(2)
        up, (upper, lower) = state.rotation[:, None, :2, 1], targets.points[:, where].unbind(1)
        gaps = ((upper - lower) * up).sum(2) / (up.square().sum(2) * state.scale[:, None])
        # It seldom dares to shut one eye wholly, so from the front, an eye far narrower than the other is winking.
        eyes = gaps[:, len(LIPS) :].view(-1, 2, 2)
        winking = (eyes.mean(2) < _WINK * eyes.mean(2).flip(1)) & (state.rotation[:, 2, :1].abs() < 0.5)
        eyes.masked_fill_(winking[..., None], 0)
        return replace(state, gaps=torch.where(found.all(0), gaps * (gaps > self.priors.shut_m), math.nan))

    def linearise(self, state: State, targets: Targets, basis: Tensor) -> tuple[Tensor, Tensor]:
        """Whitened misses (B, L, 2) and their Jacobian (B, L, 2, P), given the targets' rows of the basis."""
        coefficients = torch.cat([state.expression, state.identity], 1).to(basis)
        camera = torch.column_stack([state.shift, state.scale, state.distance, state.centre])
        mean = self._at(state).mean[targets.vertex_ids]
        return linearise(mean, basis, coefficients, state.rotation, camera, targets.points, targets.whitening)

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
        tables, narrow, shut = self._at(state), self.priors.narrow_m, self.priors.shut_m
        basis = tables.basis[targets.vertex_ids]
        blinks = (narrow - state.gaps[:, len(LIPS) :].reshape(-1, 2, 2).mean(2)) / (narrow - shut)
        expected = blinks.nan_to_num().clamp(0, 1) @ tables.blinks
        cost = tables.expression_cost * (1 - expected)
        expected = expected if expected_expression is None else expected_expression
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
            self._add_lens_prior(hessian, gradient, state)
            self._add_shape_priors(hessian, gradient, state, expected, cost, contact=iteration >= iterations // 2)
            state = state.moved(self._bounded_step(state, hessian, gradient, one_person))
        return state

    def _add_lens_prior(self, hessian: Tensor, gradient: Tensor, state: State) -> None:
        """A stated focal length binds scale times distance. Without one, only the distance has a prior."""
        stated, priors = state.stated_focal_px.isfinite().double(), self.priors
        usual = (state.stated_focal_px / state.scale).nan_to_num(priors.distance_m)
        firmness = 1 / (priors.log_distance_sigma + stated * (priors.log_focal_sigma - priors.log_distance_sigma))
        lens = torch.stack([stated * firmness, firmness], 1)
        hessian[:, 5:7, 5:7].addcmul_(lens[:, :, None], lens[:, None])
        gradient[:, 5:7].addcmul_(lens, ((state.distance / usual).log() * firmness)[:, None])

    def _add_shape_priors(
        self, hessian: Tensor, gradient: Tensor, state: State, expected: Tensor, cost: Tensor, contact: bool
    ) -> None:
        """With `contact`, narrow gaps are closed."""
        tables, priors, expression, measured = self._at(state), self.priors, slice(CAMERA, self.split), state.gaps
        hessian[:, expression, expression].add_(tables.expression_precision)
        gradient[:, expression].add_(cost.addmm(state.expression - expected, tables.expression_precision))
        gaps = tables.mean_gaps.addmm(torch.cat([state.expression, state.identity], 1), tables.gap_basis.T)
        touching, parted = (measured == 0) | (measured.isnan() & (gaps < priors.shut_m) & contact), measured > 0
        precision = touching.double() / priors.contact_sigma_m**2 + parted.double() / priors.gap_sigma_m**2
        hessian[:, CAMERA:, CAMERA:].add_((tables.gap_basis.T * precision[:, None]) @ tables.gap_basis)
        gradient[:, CAMERA:].add_((precision * torch.where(parted, gaps - measured, gaps)) @ tables.gap_basis)

    def _bounded_step(self, state: State, hessian: Tensor, gradient: Tensor, one_person: bool) -> Tensor:
        """Lock at 0 or 1 the expressions that push past it, and solve again for the rest."""
        weights, expression = state.expression, slice(CAMERA, self.split)
        push = gradient[:, expression]
        low, high = (weights <= 1e-6) & (push > 0), (weights >= 1 - 1e-6) & (push < 0)
        for _ in range(3):
            stiffness, locked, pushed = _LOCKED * (low | high).double(), hessian.clone(), gradient.clone()
            locked.diagonal(0, 1, 2)[:, expression].add_(stiffness)
            pushed[:, expression].addcmul_(stiffness, weights - high.double())
            step = self._step(state, locked, pushed[..., None], one_person)[..., 0]
            moved = weights + step[:, expression]
            below, above = moved < -1e-4, moved > 1 + 1e-4
            if not (below | above).any():
                break
            low, high = low | below, high | above
        return step

    def _step(self, state: State, hessian: Tensor, gradient: Tensor, one_person: bool) -> Tensor:
        """Solve under the identity's prior. For one person, each view's own unknowns are eliminated first."""
        own, shared, precision = slice(self.split), slice(self.split, None), self._at(state).identity_precision
        pull = (state.identity @ precision)[..., None]
        if not one_person:
            hessian[:, shared, shared].add_(precision)
            gradient[:, shared].add_(pull)
            return -_solved(hessian, gradient)
        systems = torch.cat([hessian, gradient], 2)
        eliminated = _solved(hessian[:, own, own], systems[:, own, shared])
        reduced = (systems[:, shared, shared] - hessian[:, shared, own] @ eliminated).sum(0)
        identity = -_solved(reduced[:, :-1] + precision, reduced[:, -1:] + pull[0])
        return torch.cat([-eliminated[..., -1:] - eliminated[..., :-1] @ identity, identity.expand_as(pull)], 1)
