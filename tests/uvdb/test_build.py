import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

from uvkit.cli import main
from uvkit.errors import InputError
from uvkit.geometry import window
from uvkit.io.people import read_splits
from uvkit.io.records import read_record
from uvkit.io.uvset import UVSet
from uvkit.pipelines.fusion import Fuser
from uvkit.structures import PartialUV
from uvkit.uvdb.captures import find_captures


def build(folder, out):
    assert main(["build-uvdb", str(folder), "-o", str(out)]) == 0
    return UVSet.read(out)


def assert_is_the_heads_map(folder, entry, head):
    """The frames are renders of a head whose texture is known."""
    fused = window.cut_truth(**read_record(folder / entry.file, "texture", "visibility"))
    truth, known = window.cut(head.texture) / 255, fused[..., 3] > 0.5
    assert entry.coverage > 0.85
    assert peak_signal_noise_ratio(truth[known], fused[known, :3]) > 23


def test_photos_of_a_person_become_one_complete_map(uv_set, head):
    built = UVSet.read(uv_set)
    assert built.splits == {"eileen": "train", "grace": "val", "sally": "test"}
    eileen, grace, _ = built.maps
    assert_is_the_heads_map(uv_set, eileen, head)
    assert sorted(eileen.yaws_deg) == pytest.approx([-85, -50, 0, 50, 85], abs=8)
    assert grace.coverage < 0.75


def test_a_video_and_a_scan_become_maps_and_what_is_wrong_is_reported(tmp_path, turned, head, astronaut, capsys):
    (folder := tmp_path / "in").mkdir()
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (400, 400))
    for yaw in (0, -40, -80, 40, 80, 180):
        video.write(np.ascontiguousarray(turned(yaw)[..., ::-1]))
    video.release()
    (tmp_path / "clip.avi").rename(folder / "Zoë 葛.avi")
    head.save(folder / "scanned" / "head.obj")
    (folder / "broken.mp4").write_text("no video")
    Image.fromarray(np.hstack([astronaut] * 2)).save(folder / "twins.png")
    built = build(folder, tmp_path / "out")
    assert sorted(built.splits.values()) == ["train", "val"]
    assert {entry.person for entry in built.maps} == {"Zoë 葛", "scanned"}
    for entry in built.maps:
        assert_is_the_heads_map(tmp_path / "out", entry, head)
    lines = capsys.readouterr().err
    assert all(cause in lines for cause in ("broken.mp4: is not a video", "twins.png: shows 2 faces", "frame 5: "))


def test_a_second_run_does_only_what_changed_and_keeps_the_splits(tmp_path, hopper, astronaut):
    folder, out = tmp_path / "in", tmp_path / "out"
    folder.mkdir()
    for name in "abc":
        Image.fromarray(hopper).save(folder / f"{name}.jpg")
    first = build(folder, out)
    assert sorted(first.splits.values()) == ["test", "train", "val"]
    written = {entry.person: (out / entry.file).stat().st_mtime_ns for entry in first.maps}
    (out / first.maps[0].file).unlink()
    for name in "b0":
        Image.fromarray(astronaut).save(folder / f"{name}.jpg")
    second = build(folder, out)
    assert second.splits == first.splits | {"0": "train"}
    assert [(out / e.file).stat().st_mtime_ns == written.get(e.person) for e in second.maps] == [
        False,
        False,
        False,
        True,
    ]


def test_multi_pie_is_grouped_by_session_and_light_and_split_as_in_the_paper(tmp_path):
    names = ["001_01_01_051_07", "001_01_01_110_07", "001_01_01_081_07", "001_01_01_051_08", "201_02_01_240_07"]
    for name in names:
        (folder := tmp_path / "session" / name[:3] / name[10:13]).mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.png").touch()
    found = [(c.person, c.split, [path.stem for path in c.files]) for c in find_captures(tmp_path)]
    assert found == [("001", "train", names[:2]), ("001", "train", names[3:4]), ("201", "test", names[4:])]


@pytest.mark.parametrize("name", ["missing", "empty"])
def test_a_folder_without_people_is_refused(tmp_path, name, capsys):
    (tmp_path / "empty").mkdir()
    assert main(["build-uvdb", str(tmp_path / name), "-o", str(tmp_path / "out")]) == 1
    assert name in capsys.readouterr().err


def fused_with_a_brighter_view(model, renderer, astronaut, gain):
    truth = torch.from_numpy(astronaut[:256, 100:356]).permute(2, 0, 1)[None] / 255 * 0.7
    visibility = torch.stack([torch.linspace(1, 0, 256), torch.linspace(0, 1, 256)])[:, None, None].expand(
        2, 1, 256, 256
    )
    views = PartialUV(torch.cat([truth, gain * (truth + window.BLACK) - window.BLACK]), visibility, model.layout.id)
    fused = Fuser(model, renderer, 256)(replace(views, texture=views.texture * (visibility > 0.1)))
    return fused.texture, views.texture


def test_views_with_different_exposures_blend_without_a_seam(model, renderer, astronaut):
    fused, views = fused_with_a_brighter_view(model, renderer, astronaut, 1.4)
    torch.testing.assert_close(fused, views[:1], atol=1e-3, rtol=0)


def test_a_slightly_brighter_view_is_the_lamps_doing_and_keeps_its_light(model, renderer, astronaut):
    fused, views = fused_with_a_brighter_view(model, renderer, astronaut, 1.1)
    torch.testing.assert_close(fused[0, ..., :40], views[0, ..., :40], atol=2e-3, rtol=0)
    torch.testing.assert_close(fused[0, ..., -40:], views[1, ..., -40:], atol=2e-3, rtol=0)


@pytest.mark.parametrize(
    "table",
    [
        b"id,split\n007,val\nZo\xc3\xab,train\n",
        '\ufeffSplit;ID\r\n"val"; 7\r\n\r\nTrain;Zoë\r\n'.encode(),
        "id\tsplit\n7\tval\nZoë\ttrain\n".encode("utf-16"),
    ],
)
def test_a_table_of_splits_reads_as_a_spreadsheet_saves_it(table, tmp_path):
    (tmp_path / "people.csv").write_bytes(table)
    assert read_splits(tmp_path / "people.csv") == {"7": "val", "Zoë": "train"}


@pytest.mark.parametrize("table", ["", "id\n1\n", "id,split\n1\n", "id,split\n1,tran\n", "id,split\n1,val\n01,train\n"])
def test_an_unclear_table_of_splits_is_refused(table, tmp_path):
    (tmp_path / "people.csv").write_text(table)
    with pytest.raises(InputError, match=r"people\.csv"):
        read_splits(tmp_path / "people.csv")


def test_an_index_of_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    entry = {"file": "maps/a-0.npz", "person": "a", "coverage": 0.9, "yaws_deg": [1.5]}
    index = {
        "uv_layout": "uvkit-atlas-1",
        "splits": {"a": "val"},
        "maps": [entry],
        "rejected": [{"source": "b", "reason": "c"}],
    }
    (tmp_path / "index.json").write_text(json.dumps(index | {"format_version": 1}))
    assert vars(UVSet.read(tmp_path).maps[0]) == entry
    (tmp_path / "index.json").write_text(json.dumps(index | {"format_version": 99}))
    with pytest.raises(InputError, match="upgrade uvkit"):
        UVSet.read(tmp_path)
