import cv2
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from uvkit.geometry.camera import orbit_camera, pose_deg, pose_group, project
from uvkit.structures import Camera


@pytest.mark.parametrize("seed", range(5))
def test_projection_agrees_with_opencv(seed):
    rng = np.random.default_rng(seed)
    turn, t, points = Rotation.random(rng=rng), rng.normal([0, 0, 2], 0.2), rng.normal(0, 0.1, (20, 3))
    K = np.array([[900.0, 0, 310], [0, 900, 250], [0, 0, 1]])
    camera = Camera(*(torch.from_numpy(value)[None] for value in (K, turn.as_matrix(), t)))
    truth = cv2.projectPoints(points, turn.as_rotvec(), t, K, None)[0][:, 0]
    np.testing.assert_allclose(project(torch.from_numpy(points)[None], camera)[0, :, :2], truth, atol=1e-8)


def test_yaw_turns_the_nose_right_pitch_raises_it_and_roll_is_clockwise():
    nose_and_crown = torch.tensor([[0, 0, 0.1], [0, 0.1, 0]]).expand(3, -1, -1)
    yawed, pitched, rolled = project(nose_and_crown, orbit_camera(20 * torch.eye(3), 101))[..., :2] - 50
    assert yawed[0, 0] > 5
    assert pitched[0, 1] < -5
    assert rolled[1, 0] > 5


def test_pose_does_not_depend_on_the_place_in_the_picture():
    poses = torch.from_numpy(np.random.default_rng(0).uniform([-120, -60, -90], [120, 60, 90], (30, 3))).float()
    camera = orbit_camera(poses, 100)
    pan = torch.from_numpy(Rotation.from_rotvec([0.2, -0.4, 0]).as_matrix()).float()
    for seen in (camera, Camera(camera.K, pan @ camera.R, camera.t @ pan.T)):
        torch.testing.assert_close(pose_deg(seen), poses, atol=0.01, rtol=0)


def test_there_are_thirteen_pose_groups_of_fifteen_degrees():
    assert [pose_group(yaw) for yaw in (-170, -83, -7.4, 7.6, 44, 90)] == [-90, -90, 0, 15, 45, 90]
    assert len({pose_group(yaw) for yaw in range(-180, 180)}) == 13
