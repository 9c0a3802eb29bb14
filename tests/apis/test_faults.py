"""Eyes, mouths and things in the way, through the whole pipeline."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from uvkit.geometry.camera import orbit_camera, project
from uvkit.geometry.shading import interpolate, render, sample_texture
from uvkit.geometry.view import view_of
from uvkit.io.scans import read_scan


def marks(head):
    return head.fit.landmarks_68[0].numpy()


def wearing(head, **expression):
    """The head's mesh with only this expression."""
    weights = [expression.get(name, 0) for name in head.rig.names]
    return replace(head.mesh, vertices=np.float32(head.rig.neutral + np.tensordot(weights, head.rig.offsets, 1)))


def frontal(head, model, renderer, mesh, *regions):
    """The colours of a frontal render where it shows each of the regions."""
    view = view_of(renderer, mesh.vertices, model.layout.triangles, orbit_camera(torch.zeros(1, 3), 800), (800, 800))
    picture = sample_texture(view.fragments, model.layout, head.texture).astype(int)
    return [picture[interpolate(view.fragments, view.triangles, values[:, None])[..., 0] > 0.7] for values in regions]


@pytest.fixture(scope="module")
def large(reconstructor, astronaut):
    photo = cv2.resize(astronaut[:260, 100:360], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    return photo, reconstructor(photo)


def test_dots_on_the_corners_of_eyes_and_mouth_land_on_their_texels(reconstructor, large, model, renderer):
    (photo, clean), corners = large, [36, 39, 42, 45, 48, 54]
    dotted = photo.copy()
    for point in marks(clean)[corners]:
        cv2.circle(dotted, np.int32(point.round()), 2, (0, 0, 255), -1)
    head, camera = reconstructor(dotted), orbit_camera(torch.zeros(1, 3), 960)  # three pixels a millimetre
    picture = render(renderer, head.mesh, camera, (960, 960))[0].astype(int)
    blue = np.argwhere(picture[..., 2] > picture[..., 0] + 100)[:, ::-1]
    wanted = project(head.fit.vertices[:, model.landmarks_68[corners]], camera)[0, :, :2].numpy()
    distances = np.linalg.norm(blue[:, None] - wanted, axis=2)
    assert distances.min(0).max() < 3
    assert distances.min(1).max() < 12


@pytest.mark.parametrize(("shut", "open_"), [("Left", "Right"), ("Right", "Left")])
def test_a_wink_shuts_the_lid_on_its_own_side(reconstructor, head, model, turned, shut, open_):
    # The photo never saw the lid that comes down, so it is given plain skin and a line of lashes.
    spread, texture = reconstructor.pipeline.unwrap.atlas(1024).spread, head.texture.copy()
    side = spread(model.mean[:, 0].numpy()) * (1 if shut == "Left" else -1) > 0
    texture[side & (spread(model.regions["lids"]) > 0.05)] = 0.85 * texture[460:480, 620:640].mean((0, 1))
    texture[side & (spread(model.regions["lids"]) > 0.9)] = (70, 50, 40)
    winking = reconstructor(turned(0, replace(wearing(head, **{f"eyeBlink{shut}": 1}), texture=texture), 600))
    weights = winking.record()["coefficients"]["expression"]
    assert weights[f"eyeBlink{shut}"] > 0.5 > 0.2 > weights[f"eyeBlink{open_}"]


def test_the_scans_eyes_are_shut(reconstructor, london_folder, turned):
    scan = read_scan(london_folder.with_name("lee_perry_smith") / "head.obj")
    weights = reconstructor(turned(0, scan, 600)).record()["coefficients"]["expression"]
    assert min(weights["eyeBlinkLeft"], weights["eyeBlinkRight"]) > 0.5


def test_no_iris_is_printed_on_a_lid(reconstructor, head, turned, model, renderer):
    texture = head.texture.copy()
    eyes = reconstructor.pipeline.unwrap.atlas(1024).spread(model.regions["eyes"]) > 0.5
    texture[eyes & (texture.max(2) < 130)] = (40, 70, 160)
    again = reconstructor(turned(0, replace(wearing(head), texture=texture), 600))
    shut = wearing(again, eyeBlinkLeft=1, eyeBlinkRight=1)
    (lids,), (seen,) = (
        frontal(again, model, renderer, shut, model.regions["lids"]),
        frontal(again, model, renderer, again.mesh, model.regions["eyes"]),
    )
    assert (seen[:, 2] > seen[:, 0] + 40).mean() > 0.2
    assert (lids[:, 2] > lids[:, 0] + 40).mean() < 0.01


@pytest.fixture(params=["astronaut", "139/smiling_front", "139/smiling_left_3quarter"])
def laughing(request, reconstructor):
    if request.param == "astronaut":
        return request.getfixturevalue("large")[1]
    return reconstructor(request.getfixturevalue("london_folder") / f"{request.param}.webp")


def test_a_laugh_shows_teeth_and_at_rest_none_are_on_the_lips(laughing, model, renderer):
    head, regions = laughing, model.regions
    (teeth,) = frontal(head, model, renderer, head.mesh, regions["teeth"])
    (lips,) = frontal(head, model, renderer, wearing(head), regions["lips"] * regions["skin"])
    assert len(teeth) > 800
    assert np.quantile(teeth[:, 1] / teeth[:, 0], 0.75) > 0.8 > np.median(lips[:, 1] / lips[:, 0])
    assert ((lips[:, 1] > 0.88 * lips[:, 0]) & (lips[:, 1] > 120)).mean() < 0.025  # a glossy lip has highlights


@pytest.mark.parametrize("colour", [(15, 15, 20), (30, 60, 200)])
def test_a_microphone_over_the_chin_moves_nothing_and_is_left_out(reconstructor, large, colour):
    photo, clean = large
    ball = np.int32(marks(clean)[[7, 58]].T @ [0.8, 0.2])
    covered = cv2.line(
        cv2.circle(photo.copy(), ball, 32, colour, -1, cv2.LINE_AA), ball, ball + np.array([-90, 300]), colour, 34
    )
    head = reconstructor(covered)
    span = np.linalg.norm(marks(clean)[45] - marks(clean)[36])
    assert np.linalg.norm(marks(head) - marks(clean), axis=1)[4:13].mean() < 0.04 * span
    chin = head.texture[590:800, 330:694].astype(int)
    assert (np.abs(chin - colour).max(2) < 45).mean() < 0.001


def test_a_hand_over_the_chin_moves_nothing_and_is_left_out(reconstructor, large):
    photo, clean = large
    covered, tip = photo.copy(), np.int32(marks(clean)[58])
    tone = np.median(photo[tip[1] - 110 : tip[1] - 90, tip[0] - 70 : tip[0] - 50], (0, 1))
    for finger in range(4):
        end = tip + np.array([26 * finger - 60, 16 + 4 * finger])
        for width, shade in ((26, 0.55), (21, 0.85), (12, 1.05)):
            cv2.line(covered, end, end + np.array([-30, 260]), (tone * shade).tolist(), width, cv2.LINE_AA)
    head = reconstructor(covered)
    span = np.linalg.norm(marks(clean)[45] - marks(clean)[36])
    assert np.linalg.norm(marks(head) - marks(clean), axis=1)[4:13].mean() < 0.04 * span
    stripes = [
        np.abs(np.diff(cv2.blur(h.texture[660:720, 400:624, 1] / 1, (5, 5)), axis=1)).mean() for h in (head, clean)
    ]
    assert stripes[0] < 1.5 * stripes[1]


def test_what_the_edge_cuts_off_counts_as_unseen(reconstructor, large, model):
    photo, clean = large
    edge = int(np.quantile(marks(clean)[[0, 16], 0], 0.8))
    head = reconstructor(photo[:, :edge])
    x = reconstructor.pipeline.unwrap.atlas(1024).spread(project(head.fit.vertices, head.fit.camera)[0, :, 0].numpy())
    assert clean.visibility[x > edge].max() > 200
    assert head.visibility[x > edge].max() == 0
