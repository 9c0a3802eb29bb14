import json

import cv2
import numpy as np
import pytest

from uvkit.apis.fusing import one_person
from uvkit.cli import main
from uvkit.errors import InputError


def test_the_person_is_who_shows_most_and_a_picture_gives_one_face():
    who, pictures = np.array([7, 1, 1, 1, 7, 1, 2]), np.array([0, 0, 1, 2, 2, 2, 3])
    scores = np.where(who[:, None] == who, 0.8, 0.1)
    scores[5] = scores[:, 5] = np.where(who == 1, 0.6, 0.1)  # a look-alike beside the person
    assert one_person(scores, pictures, 0.5) == [1, 2, 3]
    assert one_person(np.eye(2), np.arange(2), 0.5) == [0]


def test_photos_give_one_head_under_the_first_stem_without_the_stranger(people, tmp_path, capsys, reconstructor):
    photos = [people / name for name in ("eileen/-50.png", "grace/a.jpg", "eileen/0.png", "eileen/50.png")]
    assert main(["reconstruct", *map(str, photos), "--fuse", "-o", str(tmp_path)]) == 0
    assert "a.jpg: left out; it seems to show someone else" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["-50"]
    record = json.loads((tmp_path / "-50/fit.json").read_text())
    assert record["fused"] == {"fit": "-50.png", "used": ["-50.png", "0.png", "50.png"]}
    assert record["pose_deg"]["yaw"] == pytest.approx(-50, abs=6)
    seen = (cv2.imread(str(tmp_path / "-50/visibility.png"), 0) > 128).mean()
    assert seen > 1.5 * (reconstructor(photos[0]).visibility > 128).mean()


def test_a_video_gives_its_sharp_frames(turned, tmp_path, reconstructor):
    frames = [cv2.blur(turned(0), (5, 5)), turned(0), turned(55), cv2.blur(turned(55), (5, 5))]
    video = cv2.VideoWriter(str(tmp_path / "me.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (400, 400))
    for frame in frames:
        video.write(frame[..., ::-1].copy())
    video.release()
    head, uses = reconstructor.fuse([tmp_path / "me.avi"])
    assert [use.outcome for use in uses] == ["spare", "used", "used", "spare"]
    assert head.photo.name.endswith("frame 1")


def test_nothing_to_fuse_is_an_error(reconstructor, tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg: cannot be read"):
        reconstructor.fuse([tmp_path / "gone.jpg"])
    with pytest.raises(InputError, match="1 to 500"):
        reconstructor.fuse(["a.jpg"] * 501)
