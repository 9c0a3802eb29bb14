import cv2
import numpy as np
import pytest

from uvkit.datasets import BorrowedView
from uvkit.errors import ConfigError
from uvkit.io.records import write_record

CHEEK, MARK, EAR = np.s_[135:150, 90:100], np.s_[140:146, 156:162], np.s_[120:140, 10:20]


def grafted(tmp_path, yaw_deg):
    """A portrait with a mark, on a plain host whose photo shows one side, with a shadow across the cheek."""
    view = np.zeros((256, 256, 4), np.uint8)
    view[:, :120] = 200, 200, 200, 255
    view[128:160, 80:110, :3] = 100
    view = view if yaw_deg > 0 else view[:, ::-1]
    texture, seen = np.full((512, 512, 3), 200, np.uint8), np.full((512, 512), 255, np.uint8)
    write_record(tmp_path / "host.npz", texture=texture, visibility=seen, views=view[None])
    portrait = np.full((256, 256, 4), (0.6, 0.4, 0.3, 1), np.float32)
    portrait[MARK][..., :3] = 0.1
    portrait[:, :40, 3] = 0
    hosts = [(tmp_path / "host.npz", 0, yaw_deg)]
    return BorrowedView()({"img": np.dstack([portrait] * 2), "hosts": hosts, "rng": np.random.default_rng(0)})["img"]


@pytest.mark.parametrize("yaw_deg", [80, -80])
def test_a_portrait_keeps_its_tone_and_marks_and_takes_the_hosts_view(tmp_path, yaw_deg):
    truth, known, partial, visibility = np.split(grafted(tmp_path, yaw_deg), [3, 4, 7], axis=2)
    for part in (CHEEK, EAR):
        np.testing.assert_allclose(cv2.mean(truth[part])[:3], (0.6, 0.4, 0.3), atol=0.01)
    assert truth[MARK].max() < 0.15
    assert known[EAR].min() == 1
    np.testing.assert_allclose(partial[CHEEK] / truth[CHEEK], 0.5, atol=0.04)
    np.testing.assert_allclose(partial[EAR], truth[EAR], atol=0.01)
    assert (visibility[..., 0] == (np.arange(256) < 120)).all()


def test_hosts_with_no_turned_photo_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="60 degrees"):
        grafted(tmp_path, 10)
