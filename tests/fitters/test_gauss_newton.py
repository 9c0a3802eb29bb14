from dataclasses import replace

import numpy as np
import pytest
import torch

from uvkit.fitters.gauss_newton import Solver, Targets
from uvkit.fitters.priors import Priors
from uvkit.geometry.camera import orbit_camera, pose_deg, project
from uvkit.labelling.dense import dense_vertices


@pytest.fixture(scope="module")
def solver(model):
    return Solver(model, Priors())


@pytest.fixture(scope="module")
def ids(model):
    return torch.from_numpy(dense_vertices(model, 300))


def observe(model, ids, poses, seed=0, distance_m=0.7, **expression):
    identity = torch.randn(1, 80, generator=torch.Generator().manual_seed(seed))
    weights = torch.tensor([[expression.get(name, 0.0) for name in model.expression_names]])
    vertices = model.shape(identity, weights).expand(len(poses), -1, -1)
    points = project(vertices[:, ids], orbit_camera(torch.tensor(poses).float(), 640, distance_m=distance_m))[..., :2]
    return vertices, Targets.isotropic(ids, points, torch.full(points.shape[:2], 0.2))


def fit(solver, targets, **options):
    return solver.refine(
        solver.start(targets, torch.tensor([[319.5, 319.5, np.nan]]).expand(len(targets), 3)), targets, 10, **options
    )


def test_the_jacobian_agrees_with_finite_differences(model, solver, ids):
    _, targets = observe(model, ids, [[40, 10, -15]])
    targets = replace(targets, whitening=targets.whitening + 1)
    state = solver.start(targets)
    state = replace(state, expression=state.expression + 0.3, identity=state.identity + 0.5)
    basis = solver.tables.basis[targets.vertex_ids].double()
    jacobian = solver.linearise(state, targets, basis)[1]
    for column, step in enumerate(1e-6 * torch.eye(jacobian.shape[-1]).double()[:, None]):
        ahead, behind = (solver.linearise(state.moved(sign * step), targets, basis)[0] for sign in (1, -1))
        torch.testing.assert_close(jacobian[..., column], (ahead - behind) / 2e-6, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_known_pose_and_lens_are_recovered(model, solver, ids, seed):
    pose = np.random.default_rng(seed).uniform([-100, -35, -170], [100, 35, 170]).tolist()
    _, targets = observe(model, ids, [pose], seed)
    found = fit(solver, targets).as_fit(model, torch.ones(1))
    assert (project(found.vertices[:, ids], found.camera)[..., :2] - targets.points).norm(dim=2).mean() < 0.25
    assert pose_deg(found.camera)[0].tolist() == pytest.approx(pose, abs=1.5)
    assert found.camera.t[0, 2].item() == pytest.approx(0.7, rel=0.15)


def test_a_wink_and_an_open_jaw_are_recovered_within_bounds(model, solver, ids):
    _, targets = observe(model, ids, [[15, 0, 0]], eyeBlinkLeft=1.0, jawOpen=0.5)
    weights = dict(zip(model.expression_names, fit(solver, targets).expression[0].tolist(), strict=True))
    assert weights["eyeBlinkLeft"] > 0.9
    assert weights["eyeBlinkRight"] < 0.1
    assert weights["jawOpen"] == pytest.approx(0.5, abs=0.07)
    assert 0 <= min(weights.values()) <= max(weights.values()) <= 1


def test_outliers_do_not_move_the_rest(model, solver, ids):
    _, targets = observe(model, ids, [[30, 5, 0]])
    spoiled = targets.points.clone()
    spoiled[:, ::12] += 25
    found = fit(solver, replace(targets, points=spoiled)).as_fit(model, torch.ones(1))
    assert (project(found.vertices[:, ids], found.camera)[..., :2] - targets.points).norm(dim=2).mean() < 0.3


def test_a_batch_equals_its_items(model, solver, ids):
    targets = Targets.cat([observe(model, ids, [[yaw, 0, 0]], seed)[1] for seed, yaw in enumerate((-70, 0, 45))])
    alone = torch.cat([fit(solver, item).identity for item in targets])
    torch.testing.assert_close(fit(solver, targets).identity, alone, atol=1e-4, rtol=0)


def test_views_of_one_person_share_a_better_shape(model, solver, ids):
    vertices, targets = observe(model, ids, [[0, 0, 0], [80, 0, 0], [-45, 10, 0]])
    shapes = (model.shape(fit(solver, targets, one_person=joint).identity.float()) for joint in (True, False))
    errors = [(shape - vertices)[:, ids].std(1).norm(dim=1) for shape in shapes]
    assert errors[0].mean() < errors[1].mean()
