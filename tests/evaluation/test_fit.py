import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.io import savemat

from uvkit.cli import main
from uvkit.datasets import AFLW2000, CFPProfiles
from uvkit.evaluation import NMEMetric, PoseMetric, ShapeMetric
from uvkit.geometry.camera import orbit_camera, project
from uvkit.structures import TexturedMesh, Truth


def scores_of(config, data_root, work_dir, *options):
    arguments = ["test", f"configs/fitting/{config}.py", "--work-dir", str(work_dir)]
    assert main([*arguments, "--cfg-options", f"data_root={data_root}", *options]) == 0
    return json.loads(next(work_dir.glob("*/*.json")).read_text())


def test_landmark_and_pose_errors_on_a_worked_case(posed):
    fit = posed(40)
    marks = fit.landmarks_68[0].numpy() + np.array([3, 4])
    marks[:17] = np.nan
    truths = [Truth(marks, scale, posed(yaw).camera.R[0].numpy()) for scale, yaw in ((100, 44), (25, 32), (100, 0))]
    results = list(zip([fit, fit, None], truths, strict=True))
    expected = {"mean": 12.5, "median": 20, "failed_percent": 200 / 3, "mean@0": np.nan, "mean@30": 20, "mean@45": 5}
    assert NMEMetric().compute_metrics(results) == pytest.approx(expected, rel=1e-4, nan_ok=True)
    pose = PoseMetric().compute_metrics(results)
    names = "found_percent", "yaw_error", "yaw_error@45", "pitch_error"
    assert [pose[name] for name in names] == pytest.approx([200 / 3, 6, 4, 0], abs=1e-3)


def test_the_true_shape_is_at_no_distance_from_its_scan(head, model):
    scan = TexturedMesh(model.layout, 0.8 * head.mesh.vertices + np.float32(0.02), head.texture)
    other = replace(head.fit, identity=0 * head.fit.identity)
    results = [
        (head.fit, Truth(rotation=head.fit.camera.R[0].numpy(), scan=scan, capture="a")),
        (other, Truth(capture="a")),
    ]
    scores = ShapeMetric({"type": "builtin"}).compute_metrics(results)
    assert scores["from_scan_mm"] < 0.1 < 0.7 < scores["mean_head_from_scan_mm"]
    assert scores["between_views_mm"] == pytest.approx(2 * scores["mean_head_from_views_mm"], rel=1e-3)


def test_aflw2000s_pose_is_read_as_its_own_formula_projects(tmp_path, head, model, turned):
    pitch, yaw, roll = angles = np.radians([12, -40, 7])
    cos, sin = np.cos, np.sin
    about_x = np.array([[1, 0, 0], [0, cos(pitch), sin(pitch)], [0, -sin(pitch), cos(pitch)]])
    about_y = np.array([[cos(yaw), 0, -sin(yaw)], [0, 1, 0], [sin(yaw), 0, cos(yaw)]])
    about_z = np.array([[cos(roll), sin(roll), 0], [-sin(roll), cos(roll), 0], [0, 0, 1]])
    shape = head.mesh.vertices[model.landmarks_68]
    points = 1000 * shape @ (about_x @ about_y @ about_z).T * [1, -1, 1] + 200
    Image.fromarray(turned(40)).save(tmp_path / "image1.jpg")
    savemat(tmp_path / "image1.mat", {"pt3d_68": points.T, "Pose_Para": [[*angles, 0, 0, 0, 1]]})
    truth = AFLW2000(str(tmp_path))[0]["truth"]
    np.testing.assert_allclose(1000 * shape @ truth.rotation[:2].T + 200, truth.landmarks_68, atol=1e-3)

    marks = project(torch.from_numpy(shape)[None], orbit_camera(torch.tensor([[40.0, 0, 0]]), 400, 0.4))[0].numpy()
    savemat(tmp_path / "image1.mat", {"pt3d_68": marks.T, "Pose_Para": [[0, yaw, 0, 0, 0, 0, 1]]})
    scores = scores_of("aflw2000", tmp_path, tmp_path / "work")
    assert scores["nme/mean@45"] < 3
    assert scores["pose/yaw_error"] < 5


def test_cfps_profiles_are_scored_on_the_side_that_they_show(tmp_path, head, model, turned):
    for number, (yaw, eye, mouth) in enumerate([(80, 36, 48), (-80, 45, 54)]):
        camera = orbit_camera(torch.tensor([[float(yaw), 0, 0]]), 400, 0.4)
        marks, fiducials = (
            project(head.fit.vertices[:, model.landmarks_68], camera)[0, :, :2].numpy(),
            np.zeros((30, 2)),
        )
        fiducials[[8, 12, 18, 21, 22, 25, 26, 28]] = marks[[8, eye, 27, 30, 33, mouth, 51, 57]]
        for kind in ("Images", "Fiducials"):
            (tmp_path / kind / "100/profile").mkdir(parents=True, exist_ok=True)
        Image.fromarray(turned(yaw)).save(tmp_path / f"Images/100/profile/0{number}.jpg")
        np.savetxt(tmp_path / f"Fiducials/100/profile/0{number}.txt", fiducials, delimiter=",")
        np.testing.assert_allclose(CFPProfiles(str(tmp_path))[number]["truth"].landmarks_68[eye], marks[eye])
    assert scores_of("cfp", tmp_path, tmp_path / "work")["nme/mean"] < 3


def test_yaw_on_renders_of_the_scan(london_folder, tmp_path):
    scores = scores_of(
        "scan",
        london_folder.with_name("lee_perry_smith"),
        tmp_path,
        "test_dataloader.dataset.yaws_deg=[-90,-45,0,45,90]",
    )
    assert scores["pose/found_percent"] == 100
    assert scores["pose/yaw_error"] < 3


def test_londons_validation_people_are_found_and_marked_at_every_view(london_folder, tmp_path):
    scores = scores_of("london", london_folder, tmp_path, "test_dataloader.dataset.split=val")
    assert scores["pose/found_percent"] == 100
    assert scores["nme/mean"] < 2.5
    assert scores["pose/yaw@front"] < 5 < 33 < scores["pose/yaw@3quarter"] < 50 < 75 < scores["pose/yaw@profile"] < 95


@pytest.mark.parametrize("config", ["aflw2000", "cfp", "london", "scan"])
def test_missing_data_is_named(config, tmp_path, capsys):
    assert (
        main(
            ["test", f"configs/fitting/{config}.py", "--work-dir", str(tmp_path), "--cfg-options", "data_root=nowhere"]
        )
        == 1
    )
    assert "nowhere" in capsys.readouterr().err
