import numpy as np
import pytest
import torch
import trimesh


@pytest.mark.parametrize("seed", range(5))
def test_fragments_agree_with_ray_casting(renderer, seed):
    corners = np.random.default_rng(seed).uniform([-1.5, -1.5, 1.5], [1.5, 1.5, 4], (36, 3))
    triangles = np.arange(36).reshape(12, 3)
    points = np.c_[20 * corners[:, :2] / corners[:, 2:] + 12, corners[:, 2]]
    fragments = renderer.rasterise(torch.from_numpy(points)[None], triangles, (24, 28))

    y, x = np.mgrid[:24, :28].reshape(2, -1)
    rays = np.c_[(x - 12) / 20, (y - 12) / 20, np.ones(len(x))]
    mesh = trimesh.Trimesh(corners, triangles, process=False)
    hits, ray, face = mesh.ray.intersects_location(np.zeros_like(rays), rays, multiple_hits=False)
    assert (fragments.face >= 0).sum() == len(ray) > 50
    np.testing.assert_array_equal(fragments.face.ravel()[ray], face)
    np.testing.assert_allclose(fragments.depth.ravel()[ray], hits[:, 2], rtol=1e-5)
    truth = trimesh.triangles.points_to_barycentric(mesh.triangles[face], hits)
    np.testing.assert_allclose(fragments.barycentric.reshape(-1, 3)[ray], truth, atol=1e-5)


def test_a_shared_edge_leaves_no_crack(renderer):
    square = torch.tensor([[[0.0, 0, 1], [9, 0, 1], [9, 9, 1], [0, 9, 1]]])
    assert (renderer.rasterise(square, np.array([[0, 1, 2], [0, 2, 3]]), (10, 10)).face >= 0).all()


@pytest.mark.parametrize("corner", [(5, 9, -1), (np.nan, 9, 1), (np.inf, 9, 1), (5, 0, 1)])
def test_a_triangle_that_cannot_be_drawn_is_left_out(renderer, corner):
    points = torch.tensor([[[0.0, 0, 1], [9, 0, 1], corner]])
    assert (renderer.rasterise(points, np.array([[0, 1, 2]]), (10, 10)).face == -1).all()
