"""BFM and FLAME are tested on files written to their layouts, with ICT-FaceKit's heads in them."""

import os
import pickle
import sys
import types

import cv2
import h5py
import numpy as np
import pytest
import scipy.sparse
import torch
import trimesh
from scipy.io import savemat
from skimage.metrics import peak_signal_noise_ratio

from uvkit import Reconstructor
from uvkit.cli import main
from uvkit.errors import WeightsError
from uvkit.geometry.camera import orbit_camera
from uvkit.geometry.shading import render
from uvkit.head_models import load_bfm, load_flame, load_ict
from uvkit.io.images import read_photo
from uvkit.io.obj import decode_obj, encode_obj
from uvkit.io.pickles import read_plain_pickle
from uvkit.io.results import read_mesh
from uvkit.structures import TexturedMesh, UVLayout


@pytest.fixture(scope="module")
def ict(teachers_folder):
    with np.load(teachers_folder / "ict-facekit/ict_head.npz") as file:
        arrays = {name: file[name] for name in ("mean", "identity", "triangles", "landmarks_68")}
    return types.SimpleNamespace(**arrays | {"mean": arrays["mean"] / 100, "identity": arrays["identity"][:40] / 100})


def principal(ict, unit, axes):
    """The face alone, as a mean, components of unit length, their deviations, and triangles."""
    mean, basis = ict.mean[:9409] @ axes / unit, (ict.identity[:, :9409].astype(float) @ axes / unit).reshape(40, -1).T
    spread = np.linalg.norm(basis, axis=0)
    return mean.ravel(), basis / spread, spread, ict.triangles[ict.triangles.max(1) < 9409]


def bfm_2009(ict, folder):
    mean, basis, spread, triangles = principal(ict, 1e-6, np.eye(3))
    arrays = {"shapeMU": mean[:, None], "shapePC": basis, "shapeEV": spread[:, None], "tl": triangles[:, ::-1] + 1.0}
    savemat(folder / "01_MorphableModel.mat", arrays)
    return {"type": "bfm", "path": str(folder / "01_MorphableModel.mat")}


def bfm_2017(ict, folder):
    mean, basis, spread, triangles = principal(ict, 1e-3, np.array([[0, 1.0, 0], [0, 0, 1], [1, 0, 0]]))
    with h5py.File(folder / "model2017.h5", "w") as file:
        file["shape/model/mean"], file["expression/model/mean"] = 0.9 * mean, 0.1 * mean
        file["shape/model/pcaBasis"], file["shape/model/pcaVariance"] = basis, spread**2
        file["shape/representer/cells"] = triangles.T
    return {"type": "bfm", "path": str(folder / "model2017.h5")}


def flame(ict, folder):
    chumpy = sys.modules["chumpy"] = types.ModuleType("chumpy")
    chumpy.Ch = type("Ch", (), {"__module__": "chumpy"})
    shapedirs = chumpy.Ch()
    shapedirs.x, shapedirs._dirty_vars = ict.identity.transpose(1, 2, 0), set()
    arrays = {"v_template": ict.mean, "f": ict.triangles.astype(np.uint32), "shapedirs": shapedirs}
    (folder / "generic.pkl").write_bytes(pickle.dumps(arrays | {"J_regressor": scipy.sparse.eye(5, format="csc")}, 2))
    del sys.modules["chumpy"]
    # A cylinder for the skin, and a corner each for the eyeballs.
    x, y, z = ict.mean.T
    uv = np.c_[np.arctan2(x, z) / 6.3 + 0.5, 0.2 + 0.8 * (y - y.min()) / np.ptp(y)]
    uv[11248:] = np.c_[0.5 + 8 * x, 0.1 + 6 * (y - y[11248:].mean())][11248:]
    seen = np.where((np.arange(len(x)) >= 11248) & (z < z[11248:].mean()) | (z < -0.03), 0, np.arange(len(x)))
    uv_triangles = np.where((seen[ict.triangles] == 0).any(1, keepdims=True), ict.triangles + len(x), ict.triangles)
    layout = UVLayout("flame", ict.triangles, np.r_[uv, 0 * uv], uv_triangles)
    (folder / "template.obj").write_bytes(encode_obj(layout, ict.mean, "none"))
    faces = [np.flatnonzero((ict.triangles == vertex).any(1))[0] for vertex in ict.landmarks_68[17:]]
    corners = 1.0 * (ict.triangles[faces] == ict.landmarks_68[17:, None])
    (folder / "marks.pkl").write_bytes(pickle.dumps({"lmk_face_idx": np.array(faces), "lmk_b_coords": corners}))
    names = {"path": "generic.pkl", "uv": "template.obj", "landmarks": "marks.pkl"}
    return {"type": "flame"} | {key: str(folder / name) for key, name in names.items()}


def check(config, folder, photo, ict, renderer, builtin):
    (folder / "config.py").write_text(f"_base_ = 'uvkit::pipelines/default.py'\nhead_model = {config!r}\n")
    head = Reconstructor(folder / "config.py")(photo)
    head.save(folder / "out")
    mesh, skin = read_mesh(folder / "out"), np.s_[:9409]

    # The shape is the file's own, under the coefficients that were written.
    own = ict.mean[skin] + np.tensordot(head.fit.identity[0, :40].numpy(), ict.identity[:, skin], 1)
    assert np.std(head.rig.neutral[skin] - own, 0).max() < (1e-5 if head.fit.identity.shape[1] == 40 else 1e-3)
    surface = trimesh.Trimesh(head.rig.neutral, head.mesh.layout.triangles, process=False)
    assert surface.vertex_normals[ict.landmarks_68[30], 2] > 0.8

    picture, covered = render(renderer, mesh, head.fit.camera, photo.shape[:2])
    marks = builtin.fit.landmarks_68[0].numpy()
    face = cv2.fillConvexPoly(np.zeros(covered.shape, np.uint8), cv2.convexHull(np.int32(marks[17:])), 1)
    face = (cv2.fillConvexPoly(face, np.int32(marks[48:60]), 0) > 0) & covered
    assert peak_signal_noise_ratio(photo[face], picture[face]) > 26
    assert np.linalg.norm(head.fit.landmarks_68[0].numpy() - marks, axis=1).mean() < 1.5

    drops = {
        name: -offsets[ict.landmarks_68, 1] for name, offsets in zip(head.rig.names, head.rig.offsets, strict=True)
    }
    assert drops["jawOpen"][57] > 0.015 > 0.003 > abs(drops["jawOpen"][51])
    assert drops["eyeBlinkLeft"][43] > 0.004 > 0.001 > abs(drops["eyeBlinkLeft"][38])
    return head


@pytest.mark.parametrize("write", [bfm_2009, bfm_2017, flame])
def test_a_model_from_the_users_files_gives_a_head_of_its_own(write, ict, tmp_path, astronaut, renderer, head):
    check(write(ict, tmp_path), tmp_path, astronaut, ict, renderer, head)


def test_a_finished_texture_is_carried_to_flames_layout(ict, tmp_path, head, model, renderer, capsys):
    config = flame(ict, tmp_path)
    head.save(tmp_path / "me")
    command = [
        "transfer",
        str(tmp_path / "me"),
        "--to",
        "flame",
        "--model",
        config["path"],
        "-o",
        str(tmp_path / "f.obj"),
    ]
    assert main(command) == 1
    assert "--uv" in capsys.readouterr().err
    assert main([*command, "--uv", config["uv"]]) == 0
    layout, vertices = decode_obj((tmp_path / "f.obj").read_bytes())
    np.testing.assert_array_equal(layout.triangles, ict.triangles)
    # Both heads, eyes on eyes, show the same upper face. The test's cylinder folds over at the nose and the mouth.
    shift = (head.mesh.vertices[model.landmarks_68[36:48]] - vertices[ict.landmarks_68[36:48]]).mean(0)
    theirs = TexturedMesh(layout, vertices + shift, read_photo(tmp_path / "f_texture.png").pixels)
    camera = orbit_camera(torch.zeros(1, 3), 96)
    pictures = [render(renderer, mesh, camera, (96, 96))[0][28:50, 34:62] for mesh in (head.mesh, theirs)]
    assert peak_signal_noise_ratio(*pictures) > 20


def test_the_real_ict_facekit(ict_folder, ict, tmp_path, astronaut, renderer, head):
    layout = check({"type": "ict", "path": str(ict_folder)}, tmp_path, astronaut, ict, renderer, head).mesh.layout
    assert layout.id == "ict-facekit"
    assert 0 <= layout.uv.min() < layout.uv.max() <= 1


@pytest.mark.parametrize(
    ("load", "name"),
    [(load_bfm, "a.mat"), (load_bfm, "a.h5"), (load_flame, "a.pkl"), (load_flame, "a.npz"), (load_ict, "a")],
)
def test_a_missing_or_wrong_file_says_what_is_needed(load, name, tmp_path):
    with pytest.raises(WeightsError, match=r"no such file; .* is needed"):
        load(tmp_path / name)
    (tmp_path / name).write_text("something else" * 20)
    with pytest.raises(WeightsError, match="is not"):
        load(tmp_path / name)


def test_a_shape_that_is_no_face_is_refused(tmp_path):
    box = trimesh.creation.box([0.2, 0.2, 0.2]).subdivide().subdivide().subdivide()
    np.savez(tmp_path / "box.npz", v_template=box.vertices, f=box.faces, shapedirs=np.zeros((len(box.vertices), 3, 5)))
    with pytest.raises(WeightsError, match="is not a face"):
        load_flame(tmp_path / "box.npz")


def test_a_pickle_never_runs_code(tmp_path):
    hostile = type("Hostile", (), {"__reduce__": lambda _: (os.mkdir, (str(tmp_path / "ran"),))})
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"v_template": hostile()}))
    with pytest.raises(WeightsError, match="not plain data"):
        load_flame(tmp_path / "model.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_survives_every_pickle_protocol(protocol, tmp_path):
    values = np.random.default_rng(protocol).normal(size=(3, 4))
    data = {"a": values, "b": [values.T.astype(np.float32), np.int64(4)], "c": "é"}
    (tmp_path / "data.pkl").write_bytes(pickle.dumps(data, protocol))
    np.testing.assert_equal(read_plain_pickle(tmp_path / "data.pkl"), data)
