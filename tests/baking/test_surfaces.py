import numpy as np
import pytest

from uvkit.baking.flatten import flatten
from uvkit.baking.subdivision import catmull_clark


def test_subdividing_a_cube_gives_the_textbook_points():
    cube = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    matrix, finer = catmull_clark(quads, 8)
    expected = [[5 / 9] * 3] * 8 + [[0, 0.75, 0.75]] * 12 + [[0, 0, 1]] * 6
    np.testing.assert_allclose(np.sort(np.abs(matrix @ cube), 1), expected, atol=1e-12)
    assert finer.shape == (24, 4)


@pytest.mark.parametrize("seed", range(3))
def test_a_rolled_sheet_is_unrolled(seed):
    rng = np.random.default_rng(seed)
    u, v = np.meshgrid(*(np.r_[0, np.sort(rng.uniform(0.05, 0.95, 10)), 1] * side for side in (2, 1)))
    rolled = np.c_[np.sin(u.ravel()), v.ravel(), np.cos(u.ravel())]
    corner = np.arange(144).reshape(12, 12)[:-1, :-1].reshape(-1, 1)
    triangles = np.r_[corner + np.array([0, 1, 13]), corner + np.array([0, 13, 12])]
    ones = np.ones(len(triangles))
    flat = flatten(rolled, triangles, [132, 0, 11, 143], np.array([2.0, 1]), ones, ones, iterations=30)
    np.testing.assert_allclose(flat, np.c_[u.ravel(), v.ravel()], atol=0.02)
