import hashlib

import numpy as np
import pytest
import torch

from uvkit.geometry.atlas import Atlas

SIDED = """browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide jaw
mouth mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"""
CENTRAL = """browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower mouthRollUpper
mouthShrugLower mouthShrugUpper tongueOut"""


def offsets(model, name):
    return model.expression_basis[model.expression_names.index(name)].numpy()


def test_the_expressions_are_arkits_52(model):
    names = [name + side for name in SIDED.split() for side in ("Left", "Right")] + CENTRAL.split()
    assert sorted(model.expression_names) == sorted(names)
    assert len(names) == 52


@pytest.mark.parametrize("name", SIDED.split())
def test_left_is_the_heads_own_left_and_right_is_its_mirror_image(model, name):
    left, right = offsets(model, f"{name}Left"), offsets(model, f"{name}Right")
    movement = np.linalg.norm(left, axis=1)
    assert (left[:, 0].sum() if name in ("jaw", "mouth") else movement @ model.mean[:, 0].numpy()) > 0
    assert np.abs(left[model.mirror] * [-1, 1, 1] - right).max() < 0.2 * movement.max()


@pytest.mark.parametrize(
    ("name", "landmark", "axis", "least_mm"),
    [
        ("jawOpen", 8, 1, -15),
        ("jawForward", 8, 2, 2),
        ("browInnerUp", 22, 1, 2),
        ("browDownLeft", 23, 1, -2),
        ("mouthSmileLeft", 54, 1, 3),
        ("mouthFrownLeft", 54, 1, -2),
        ("mouthPucker", 54, 0, -2),
        ("mouthUpperUpLeft", 52, 1, 1),
        ("mouthLowerDownLeft", 56, 1, -1),
        ("eyeWideLeft", 43, 1, 0.5),
    ],
)
def test_an_expression_moves_what_its_name_says(model, name, landmark, axis, least_mm):
    assert 1000 * offsets(model, name)[model.landmarks_68[landmark], axis] / least_mm > 1


def test_the_head_has_human_measurements(model):
    """Adult means are near 90 mm between the outer eye corners, 50 across the mouth and 150 across the skull."""
    marks = model.mean[model.landmarks_68] * 1000
    assert 85 < marks[45, 0] - marks[36, 0] < 95
    assert 45 < marks[54, 0] - marks[48, 0] < 58
    assert 140 < 1000 * np.ptp(model.mean[model.regions["scalp"] > 0.9, 0].numpy()) < 165
    assert marks[:, 2].argmax() == 30
    assert marks[:, 1].argmin() == 8


def test_samples_of_the_prior_vary_as_people_do(model):
    marks = model.shape(torch.randn(200, 80, generator=torch.Generator().manual_seed(0)))[:, model.landmarks_68] * 1000
    proportion = (marks[:, 45, 0] - marks[:, 36, 0]) / (marks[:, 27, 1] - marks[:, 8, 1])
    assert 0.03 < proportion.std() / proportion.mean() < 0.1
    assert (marks[:, 62, 1] - marks[:, 66, 1]).abs().median() < 0.7


@pytest.mark.parametrize("size", [256, 1024])
def test_mirroring_the_head_flips_the_atlas(model, renderer, size):
    atlas = Atlas(renderer, model.layout, size)
    points = atlas.spread(model.mean.numpy())
    np.testing.assert_array_equal(atlas.covered, atlas.covered[:, ::-1])
    assert np.abs(points - points[:, ::-1] * [-1, 1, 1])[atlas.covered].max() < 1e-5


def test_the_atlas_has_no_fold_or_overlap_and_favours_the_face(model, renderer):
    a, b, c = model.layout.uv.astype(float)[model.layout.uv_triangles].transpose(1, 0, 2)
    areas = np.linalg.det(np.stack([b - a, c - a], 1)) / 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(Atlas(renderer, model.layout, 1024).covered.mean(), abs=0.002)
    assert areas @ (model.regions["face"][model.layout.triangles].min(1) > 0) > 0.5 * areas.sum()


def test_the_atlas_never_changes_under_its_id(model):
    """Every stored texture and checkpoint depends on it. Another atlas needs another id."""
    layout = model.layout
    digest = hashlib.sha256(layout.uv.tobytes() + layout.uv_triangles.tobytes() + layout.triangles.tobytes())
    assert (layout.id, digest.hexdigest()[:16]) == ("uvkit-atlas-1", "5883082e82daade7")
