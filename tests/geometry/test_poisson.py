import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.linalg import spsolve

from uvkit.geometry.membrane import picture_membrane
from uvkit.geometry.poisson import integrate


@pytest.mark.parametrize("seed", range(4))
def test_the_membrane_agrees_with_a_direct_solve(seed):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:55, :64]
    values = np.sin(x / 11 + rng.uniform(0, 6)) * np.cos(y / 13 + rng.uniform(0, 6))
    hole = np.hypot(x - rng.uniform(10, 54), y - rng.uniform(10, 45)) < 18
    paths = [scipy.sparse.csgraph.laplacian(scipy.sparse.diags([1.0, 1.0], [-1, 1], (n, n))) for n in (64, 55)]
    laplacian, free = scipy.sparse.kronsum(*paths, format="csr"), hole.ravel()
    truth = values.flatten()
    truth[free] = spsolve(laplacian[free][:, free], -laplacian[free][:, ~free] @ truth[~free])

    field = picture_membrane(np.where(hole, 99, values)[..., None], ~hole)[..., 0]
    np.testing.assert_allclose(field[~hole], values[~hole], atol=1e-6)
    assert np.abs(field.ravel() - truth).max() < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_integration_agrees_with_least_squares(seed):
    rng = np.random.default_rng(seed)
    down, across, anchor = rng.normal(size=(6, 9, 1)), rng.normal(size=(7, 8, 1)), rng.normal(size=(7, 9, 1))
    unit = np.eye(63).reshape(7, 9, 63)
    rows = np.concatenate([part.reshape(-1, 63) for part in (np.diff(unit, axis=0), np.diff(unit, axis=1), unit / 3)])
    truth = np.linalg.lstsq(rows, np.r_[down.ravel(), across.ravel(), anchor.ravel() / 3])[0]
    np.testing.assert_allclose(integrate(down, across, anchor, 3).ravel(), truth, atol=1e-5)
