import numpy as np
import pytest
import torch
import trimesh

from uvkit.geometry.camera import project, warp_camera
from uvkit.geometry.shading import interpolate
from uvkit.geometry.view import view_of
from uvkit.pipelines import Unwrapper
from uvkit.structures import Fit, Masks, Photo


@pytest.fixture(scope="module")
def unwrap(model, renderer):
    return Unwrapper(model, renderer)


def flat(colour=128):
    return Photo(np.full((640, 640, 3), colour, np.uint8))


@pytest.mark.parametrize("yaw_deg", [0, 40, -90])
def test_each_seen_texel_takes_the_pixel_that_it_projects_to(unwrap, posed, yaw_deg):
    y, x = np.mgrid[:640, :640]
    fit, waves = posed(yaw_deg), lambda x, y: 128 + 100 * np.stack([np.sin(x / 9), np.sin(y / 9), 0 * x], -1)
    partial = unwrap(Photo(np.uint8(waves(x, y) + 0.5)), fit, None, 512)
    seen = partial.visibility[0, 0].numpy() > 0
    points = unwrap.atlas(512).spread(fit.vertices[0].numpy())[seen]
    truth = waves(*project(torch.from_numpy(points)[None], fit.camera)[0, :, :2].numpy().T)
    assert seen.mean() > 0.25
    assert np.abs(255 * partial.texture[0].numpy()[:, seen].T - truth).max() < 2.5
    assert (partial.texture[0][:, ~seen] == 0).all()


def test_visibility_agrees_with_ray_casting(unwrap, model, posed):
    fit = posed(55)
    visibility = unwrap(flat(), fit, None, 256).visibility[0, 0].numpy()
    atlas, mesh = unwrap.atlas(256), trimesh.Trimesh(fit.vertices[0], model.layout.triangles, process=False)
    chosen = np.random.default_rng(0).choice(np.flatnonzero(atlas.covered), 400)
    points = atlas.spread(mesh.vertices).reshape(-1, 3)[chosen]
    sight = trimesh.unitize((-fit.camera.t[0] @ fit.camera.R[0]).numpy() - points)
    hidden = mesh.ray.intersects_any(points + 0.002 * sight, sight)
    cosine = (mesh.face_normals[atlas.face.ravel()[chosen]] * sight).sum(1)
    assert (hidden & (cosine > 0.3)).sum() > 5
    assert (visibility.ravel()[chosen][hidden] > 0.05).mean() < 0.01
    assert np.median(np.abs(visibility.ravel()[chosen] - cosine)[~hidden & (cosine > 0)]) < 0.03


def test_what_lies_outside_the_picture_or_is_masked_is_unseen(unwrap, posed):
    usable = np.ones((640, 640), bool)
    usable[:, 320:] = False
    for photo in (Photo(flat().pixels[:, :320]), Photo(flat().pixels, usable=usable)):
        skin = unwrap(photo, posed(0), None, 256).visibility[0, 0, :220]
        assert skin[:, 128:].max() == 0
        assert skin[:, :128].max() > 0.9


def test_hair_is_texture_on_the_scalp_and_in_the_way_on_the_face(unwrap, model, posed):
    all_hair = Masks(torch.zeros(1, 640, 640), torch.ones(1, 640, 640), torch.eye(2, 3)[None])
    visibility = unwrap(flat(), posed(0), all_hair, 256).visibility[0, 0].numpy()
    assert visibility[unwrap.atlas(256).spread(model.regions["lips"]) > 0.5].max() == 0
    assert visibility[unwrap.atlas(256).spread(model.regions["scalp"]) > 0.9].max() > 0.5


def test_a_large_photo_does_not_alias(unwrap, posed):
    fit = posed(0)
    camera = warp_camera(fit.camera, 4 * torch.eye(2, 3)[None])
    stripes = np.tile(np.uint8([[0], [255]]), (2560, 1280, 3))
    large = Fit(camera, fit.identity, fit.expression, fit.vertices, 4 * fit.landmarks_68, fit.confidence)
    partial = unwrap(Photo(stripes), large, None, 256)
    assert (partial.texture[0, 0][partial.visibility[0, 0] > 0] - 0.5).abs().max() < 0.03


def test_a_slight_misfit_does_not_paint_the_noses_edge_on_the_far_cheek(unwrap, model, renderer, posed):
    fit, mean = posed(45), model.mean.numpy()
    from_tip = np.linalg.norm(mean - mean[model.landmarks_68[30]], axis=1)
    longer = fit.vertices[0].numpy() + np.float32([0, 0, 0.0014]) * (from_tip[:, None] < 0.02)
    view = view_of(renderer, longer, model.layout.triangles, fit.camera, (640, 640))
    red = 255 * interpolate(view.fragments, view.triangles, np.outer(from_tip < 0.015, [1, 0, 0]))
    partial = unwrap(Photo(np.uint8(red)), fit, None, 512)
    painted = (unwrap.atlas(512).spread(from_tip) > 0.027) & (partial.texture[0, 0].numpy() > 0.5)
    assert painted.sum() > 20
    assert np.median(partial.visibility[0, 0].numpy()[painted]) < 0.15
