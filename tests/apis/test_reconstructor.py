import cv2
import numpy as np
import pytest
import skimage.data
import torch
import trimesh
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

from uvkit import Reconstructor
from uvkit.errors import ConfigError, InputError, NoFaceError
from uvkit.geometry.camera import orbit_camera, pose_deg, project
from uvkit.geometry.shading import render, uv_to_texels


def marks(head):
    return head.fit.landmarks_68[0].numpy()


def eye_span(head):
    return np.linalg.norm(marks(head)[45] - marks(head)[36])


def on_canvas(picture, scale, size, at):
    small = cv2.resize(
        picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    canvas = Image.new("RGB", size, (90, 110, 130))
    canvas.paste(Image.fromarray(small), at)
    return np.asarray(canvas)


def test_the_head_matches_its_photo_through_its_own_camera(head, renderer, astronaut):
    picture, covered = render(renderer, head.mesh, head.fit.camera, astronaut.shape[:2])
    face = cv2.fillConvexPoly(np.zeros(covered.shape, np.uint8), cv2.convexHull(np.int32(marks(head)[17:])), 1) > 0
    assert covered[face].all()
    assert peak_signal_noise_ratio(astronaut[face], picture[face]) > 32


def test_paths_arrays_and_images_give_the_same_heads_in_any_order(reconstructor, head, astronaut, hopper, tmp_path):
    Image.fromarray(astronaut).save(tmp_path / "a.png")
    array = astronaut.copy()
    first, other, second, third = reconstructor([str(tmp_path / "a.png"), hopper, array, Image.fromarray(astronaut)])
    for again in (first, second, third):
        np.testing.assert_array_equal(again.texture, head.texture)
        assert again.record() == head.record()
    assert other.record() != head.record()
    np.testing.assert_array_equal(array, astronaut)


@pytest.mark.parametrize(
    ("scale", "size", "at"),
    [
        (0.53, (1920, 1080), (1500, 700)),  # a face 48 px wide
        (1.1, (112, 112), (-190, -80)),
        (19, (2000, 2000), (-3250, -1300)),
        (1.5, (1920, 600), (1300, 60)),
        (1, (253, 512), (0, 0)),  # a fifth of the face cut off
    ],
)
def test_a_face_of_any_size_and_place_gives_the_same_landmarks(reconstructor, head, astronaut, scale, size, at):
    moved = reconstructor(on_canvas(astronaut[:260, :400] if scale > 5 else astronaut, scale, size, at))
    errors = np.linalg.norm((marks(moved) - at + 0.5) / scale - 0.5 - marks(head), axis=1)
    assert errors[17:].mean() < 0.04 * eye_span(head)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_lying_on_its_side_gives_an_upright_head(reconstructor, head, astronaut, turns):
    turned = reconstructor(np.rot90(astronaut, turns))
    roll = pose_deg(turned.fit.camera)[0, 2] - pose_deg(head.fit.camera)[0, 2] + 90 * turns
    assert abs((roll + 180) % 360 - 180) < 3
    assert np.linalg.norm(turned.mesh.vertices - head.mesh.vertices, axis=1).mean() < 0.002


@pytest.mark.parametrize("yaw_deg", [-90, -60, -30, 30, 60, 90])
def test_a_render_at_a_known_yaw_is_fitted(reconstructor, renderer, model, head, yaw_deg):
    camera = orbit_camera(torch.tensor([[float(yaw_deg), 0, 0]]), 400, span_m=0.4)
    picture, covered = render(renderer, head.mesh, camera, (400, 400))
    again = reconstructor(np.where(covered[..., None], picture, np.uint8([0, 255, 0])))
    assert again.record()["pose_deg"]["yaw"] == pytest.approx(yaw_deg, abs=8)
    truth = project(head.fit.vertices[:, model.landmarks_68], camera)[0, :, :2].numpy()
    assert np.linalg.norm(marks(again) - truth, axis=1)[27:].mean() < 3  # millimetres
    red, green, blue = again.texture.astype(int).transpose(2, 0, 1)
    assert (green > np.maximum(red, blue) + 20).mean() < 0.0005


def test_a_dot_on_the_left_cheek_stays_on_the_left_cheek(reconstructor, head, astronaut):
    dotted = cv2.circle(astronaut.copy(), np.int32(marks(head)[[14, 35, 46]].mean(0)), 2, (0, 0, 255), -1)
    marked = reconstructor(dotted)
    columns, rows = np.int32(uv_to_texels(marked.mesh.layout.uv, 1024).clip(0, 1023)).T
    blue = marked.texture[rows, columns, 2] > marked.texture[rows, columns, 0].astype(int) + 40
    where = marked.mesh.vertices[marked.mesh.layout.triangles[blue[marked.mesh.layout.uv_triangles]]]
    assert len(where) > 0
    assert where[:, 0].min() > 0.02


def test_several_faces_come_largest_first(reconstructor, astronaut, hopper):
    group = np.hstack(
        [on_canvas(p, scale, (400, 480), (0, 0)) for p, scale in ((astronaut, 0.7), (hopper, 0.8), (astronaut, 1))]
    )
    heads = list(reconstructor.heads(group))
    assert [int(marks(head)[30, 0] // 400) for head in heads] == [1, 2, 0]
    assert reconstructor(group).record() == heads[0].record()
    assert heads[0].faces_in_photo == 3


@pytest.mark.parametrize("name", ["coffee", "rocket", "brick", "text", "chelsea", "coins"])
def test_a_picture_without_a_face_is_refused(reconstructor, name):
    with pytest.raises(NoFaceError, match="no face"):
        reconstructor(getattr(skimage.data, name)())


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (600, 800)])
def test_a_blank_picture_of_any_shape_is_refused(reconstructor, shape):
    with pytest.raises(NoFaceError, match="no face"):
        reconstructor(np.zeros(shape, np.uint8))


def test_a_face_below_the_limit_is_refused(reconstructor, astronaut):
    with pytest.raises(NoFaceError, match="at least 32"):
        reconstructor(on_canvas(astronaut, 0.23, (120, 120), (0, 0)))


def test_a_mask_keeps_things_out_of_the_texture(reconstructor, head, astronaut):
    centre = np.int32(marks(head)[[14, 35, 46]].mean(0))
    dotted = cv2.circle(astronaut.copy(), centre, 2, (0, 0, 255), -1)
    mask = cv2.circle(np.full((512, 512), 255, np.uint8), centre, 5, 0, -1)
    skin = reconstructor(dotted, mask=mask).texture[:880].astype(int)
    assert (skin[..., 2] - skin[..., 0]).max() < 40
    with pytest.raises(InputError, match="512x512 pixels, but the mask picture is 512x100"):
        reconstructor(astronaut, mask=mask[:100])
    with pytest.raises(NoFaceError, match="masked out"):
        reconstructor(astronaut, mask=0 * mask)


def test_saving_an_obj_keeps_a_photo_of_the_same_name(head, tmp_path):
    (tmp_path / "my face.png").write_bytes(b"photo")
    head.save(tmp_path / "my face.obj")
    assert (tmp_path / "my face.png").read_bytes() == b"photo"
    np.testing.assert_array_equal(trimesh.load_mesh(tmp_path / "my face.obj").visual.material.image, head.texture)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"completer": "nothing"}, "choose from: .*mirror"),
        ({"texture_size": 0}, "128 to 4096"),
        ({"device": "abacus"}, "abacus"),
        ({"config": "missing.py"}, "missing.py: no such"),
        ({"config": "configs/detector/centre.py"}, "lacks head_model"),
    ],
)
def test_a_wrong_option_names_the_way_out(options, cause):
    with pytest.raises(ConfigError, match=cause):
        Reconstructor(**options)
