from dataclasses import replace

import numpy as np
import pytest
import torch

from uvkit.fitters import JointFitter, LandmarkFitter, OutlineFitter, PhotometricFitter
from uvkit.geometry import window
from uvkit.geometry.camera import orbit_camera, project
from uvkit.geometry.shading import render
from uvkit.io.images import to_uint8
from uvkit.io.texture_model import read_texture_model
from uvkit.structures import Landmarks, Masks, Photo, TexturedMesh


@pytest.fixture(scope="module")
def scene(model, renderer, reconstructor):
    """A known head that wears the texture model's mean, with its exact masks and landmarks that are `off_px` out."""
    ids = reconstructor.pipeline.landmarker.network.vertex_ids
    vertices = model.shape(0.7 * torch.randn(1, 80, generator=torch.Generator().manual_seed(0)))
    texture = to_uint8(window.paste(read_texture_model().mean.exp().permute(1, 2, 0).numpy() - window.BLACK))

    def make(yaw_deg, off_px=(0, 0), sigma_px=3.0, distance_m=1.3):
        camera = orbit_camera(torch.tensor([[float(yaw_deg), 0, 0]]), 400, distance_m=distance_m)
        picture, covered = render(
            renderer, TexturedMesh(model.layout, vertices[0].numpy(), texture), camera, (400, 400)
        )
        photo, truth = (
            Photo(np.where(covered[..., None], picture, np.uint8([30, 60, 200]))),
            project(vertices, camera)[..., :2],
        )
        skin, points = torch.from_numpy(covered)[None].float(), truth[:, ids] + torch.tensor(off_px)
        masks = Masks(skin, 0 * skin, torch.eye(2, 3)[None])
        return photo, Landmarks(points, torch.full(points.shape[:2], sigma_px), ids, torch.ones(1), masks), truth

    make.vertices = vertices
    return make


def miss_px(model, fit, truth):
    return (fit.landmarks_68 - truth[:, model.landmarks_68])[:, 17:].norm(dim=2).mean().item()


def test_the_outline_draws_a_profile_back_onto_the_face(scene, model, renderer):
    photo, landmarks, truth = scene(85, off_px=(4, 0), sigma_px=6.0)
    assert miss_px(model, LandmarkFitter(model)(photo, landmarks), truth) > 3.5
    assert miss_px(model, OutlineFitter(model, renderer)(photo, landmarks), truth) < 2.5


@pytest.mark.parametrize("yaw_deg", [0, 45])
def test_colours_alone_draw_the_fit_back_onto_the_face(scene, model, renderer, yaw_deg):
    photo, landmarks, truth = scene(yaw_deg, off_px=(2, -2), sigma_px=10.0)
    landmarks = replace(landmarks, masks=None)
    assert miss_px(model, OutlineFitter(model, renderer)(photo, landmarks), truth) > 2.5
    assert miss_px(model, PhotometricFitter(model, renderer, weight=0.5, steps=8)(photo, landmarks), truth) < 1.2


def test_photos_of_one_person_give_one_shape_that_is_better_than_each_alone(scene, model, renderer):
    photos, landmarks, _ = zip(*(scene(yaw_deg) for yaw_deg in (0, -45, 85)), strict=True)
    fitter = JointFitter(model, renderer)
    joint = fitter.fit_person(photos, Landmarks.cat(landmarks))
    assert (joint.identity == joint.identity[0]).all()
    face = model.regions["face"] > 0.5
    fits = joint[0], *map(fitter, photos, landmarks)
    errors = [(model.shape(fit.identity) - scene.vertices)[0, face].std(0).norm() for fit in fits]
    assert errors[0] < min(errors[1:])


def test_a_stated_focal_length_sets_the_distance(scene, model):
    photo, landmarks, _ = scene(30, sigma_px=25.0, distance_m=0.35)
    guessed, stated = (
        LandmarkFitter(model)(replace(photo, focal_px=focal), landmarks).camera.t[0, 2].item()
        for focal in (None, 437.5)
    )
    assert abs(stated - 0.35) < 0.02 < abs(guessed - 0.35)
