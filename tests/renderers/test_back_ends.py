import numpy as np
import pytest
import torch
import trimesh

from uvkit.geometry.camera import project, warp_camera
from uvkit.geometry.mesh import without_backs
from uvkit.geometry.shading import sample_texture, shade, texture_grid
from uvkit.plugins import build, entries
from uvkit.registry import RENDERERS
from uvkit.renderers import CPURenderer, PyTorch3DRenderer, TorchRenderer


@pytest.fixture(params=[*entries(RENDERERS), "torch on cuda"])
def renderer(request):
    name, _, device = request.param.partition(" on ")
    if name == "pytorch3d":
        pytest.importorskip("pytorch3d")
    if device and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    return build(RENDERERS, {"type": name}, device=device or "cpu")


def on_cpu(fragments):
    return type(fragments)(fragments.face.cpu(), fragments.barycentric.cpu(), fragments.depth.cpu())


@pytest.fixture(scope="module")
def two_heads(posed):
    fits = (posed(yaw_deg, jawOpen=0.5) for yaw_deg in (20, -80))
    return torch.cat([project(fit.vertices, warp_camera(fit.camera, 0.08 * torch.eye(2, 3)[None])) for fit in fits])


def test_every_back_end_draws_the_same_heads(renderer, model, two_heads):
    ours, theirs = (
        on_cpu(each.rasterise(two_heads, model.layout.triangles, (56, 48))) for each in (renderer, CPURenderer())
    )
    same = ours.face == theirs.face
    assert (theirs.face >= 0).float().mean() > 0.3
    assert same.float().mean() > 0.998
    torch.testing.assert_close(ours.depth[same], theirs.depth[same], atol=1e-4, rtol=0)
    assert (ours.barycentric - theirs.barycentric)[same].abs().mean() < 1e-3


def test_the_size_of_a_chunk_changes_nothing(model, two_heads):
    whole, parts = (TorchRenderer(chunk=n).rasterise(two_heads, model.layout.triangles, (56, 48)) for n in (10**6, 999))
    assert torch.equal(whole.face, parts.face)


def test_shading_agrees_with_opencv_and_is_differentiable_in_the_texture(model, two_heads):
    fragments = CPURenderer().rasterise(two_heads[:1], model.layout.triangles, (56, 48))
    texture = torch.rand(1, 3, 6, 6, generator=torch.Generator().manual_seed(0))
    uv, covered = texture_grid(fragments, model.layout), fragments.face[0] >= 0
    theirs = torch.from_numpy(sample_texture(fragments, model.layout, texture[0].permute(1, 2, 0).numpy()))
    assert (shade(texture, uv)[0].permute(1, 2, 0) - theirs)[covered].abs().max() < 0.03
    assert torch.autograd.gradcheck(lambda maps: shade(maps, uv[:, ::8, ::8]), texture.double().requires_grad_())


@pytest.mark.parametrize("seed", range(5))
def test_fragments_agree_with_ray_casting(renderer, seed):
    corners = np.random.default_rng(seed).uniform([-1.5, -1.5, 1.5], [1.5, 1.5, 4], (36, 3))
    triangles = np.arange(36).reshape(12, 3)
    points = np.c_[20 * corners[:, :2] / corners[:, 2:] + 12, corners[:, 2]]
    fragments = on_cpu(renderer.rasterise(torch.from_numpy(points)[None], triangles, (24, 28)))

    y, x = np.mgrid[:24, :28].reshape(2, -1)
    rays = np.c_[(x - 12) / 20, (y - 12) / 20, np.ones(len(x))]
    mesh = trimesh.Trimesh(corners, triangles, process=False)
    hits, ray, face = mesh.ray.intersects_location(np.zeros_like(rays), rays, multiple_hits=False)
    rtol, atol = (3e-4, 5e-4) if isinstance(renderer, PyTorch3DRenderer) else (1e-5, 1e-5)  # it works in float32
    assert (fragments.face >= 0).sum() == len(ray) > 50
    np.testing.assert_array_equal(fragments.face.ravel()[ray], face)
    np.testing.assert_allclose(fragments.depth.ravel()[ray], hits[:, 2], rtol=rtol)
    truth = trimesh.triangles.points_to_barycentric(mesh.triangles[face], hits)
    np.testing.assert_allclose(fragments.barycentric.reshape(-1, 3)[ray], truth, atol=atol)


def test_a_shared_edge_leaves_no_crack(renderer):
    square = torch.tensor([[[-1.0, -1, 1], [10, -1, 1], [10, 10, 1], [-1, 10, 1]]])
    assert (renderer.rasterise(square, np.array([[0, 1, 2], [0, 2, 3]]), (10, 10)).face >= 0).all()


@pytest.mark.parametrize("corner", [(5, 9, -1), (np.nan, 9, 1), (np.inf, 9, 1), (5, 0, 1)])
def test_a_triangle_that_cannot_be_drawn_is_left_out(renderer, corner):
    points = torch.tensor([[[0.0, 0, 1], [9, 0, 1], corner]])
    assert (renderer.rasterise(points, np.array([[0, 1, 2]]), (10, 10)).face == -1).all()


@pytest.mark.parametrize("yaw_deg", [0, 35, -90])
def test_a_head_without_its_back_faces_looks_the_same(renderer, model, posed, yaw_deg):
    fit = posed(yaw_deg, jawOpen=0.5)
    points, triangles = project(fit.vertices, fit.camera), model.layout.triangles
    fronts = without_backs(points[0].numpy(), triangles)
    assert 0.3 < fronts.any(1).mean() < 0.7
    whole, culled = (renderer.rasterise(points, each, (640, 640)).face for each in (triangles, fronts))
    assert (whole != culled).sum() < 0.005 * (whole >= 0).sum()  # the inside of the neck, and of the mouth's stand-ins
