import json
import os
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from uvkit.cli import main
from uvkit.completers import GeneratorCompleter


def uvkit(*arguments):
    return main([str(argument) for argument in arguments])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


@pytest.fixture(scope="module")
def result(tmp_path_factory, hopper):
    folder = tmp_path_factory.mktemp("result")
    assert uvkit("reconstruct", save(folder / "Grace 葛.jpg", hopper), "-o", folder, "--format", "glb", "obj") == 0
    return folder / "Grace 葛"


def test_help_imports_nothing_heavy():
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "uvkit", "--help"], capture_output=True, text=True
    )
    assert "reconstruct" in trace.stdout
    assert not {"torch", "numpy", "mmengine"} & {line.split("|")[-1].strip() for line in trace.stderr.splitlines()}


def test_the_files_keep_the_contract(result):
    assert names(result) == [
        "face.glb",
        "face.mtl",
        "face.obj",
        "fit.json",
        "preview.png",
        "texture.png",
        "visibility.png",
    ]
    assert Image.open(result / "texture.png").size == Image.open(result / "visibility.png").size == (1024, 1024)
    record = json.loads((result / "fit.json").read_text())
    K, R, t = (np.array(record["camera"][name]) for name in "KRt")
    pixels = (trimesh.load_mesh(result / "face.obj").vertices @ R.T + t) @ K.T
    gaps = np.linalg.norm(pixels[:, None, :2] / pixels[:, None, 2:] - record["landmarks_68"], axis=2).min(0)
    assert gaps.shape == (68,)
    assert gaps.max() < 0.01
    assert list(record["pose_deg"]) == ["yaw", "pitch", "roll"]
    assert record["confidence"] > 0.9


def test_each_bad_input_gets_one_line_and_the_rest_finish(tmp_path, astronaut, capsys):
    good = save(tmp_path / "in" / "m good.jpg", astronaut)
    save(tmp_path / "in" / "wall.png", np.full((300, 300, 3), 99, np.uint8))
    (tmp_path / "in" / "empty.jpg").touch()
    (tmp_path / "in" / "cut.jpg").write_bytes(good.read_bytes()[:5000])
    (tmp_path / "in" / "text\n.png").write_text("not a picture")
    (tmp_path / "nothing").mkdir()
    assert (
        uvkit("reconstruct", *(tmp_path / name for name in ("in", "gone.jpg", "nothing")), "-o", tmp_path / "out") == 1
    )
    expected = [
        ("nothing", "no images"),
        ("cut.jpg", "truncated"),
        ("empty.jpg", "is empty"),
        ("text\\n.png", "not an image"),
        ("wall.png", "no face"),
        ("gone.jpg", "No such file"),
    ]
    for line, (name, cause) in zip(capsys.readouterr().err.splitlines(), expected, strict=True):
        assert f"{name}: " in line
        assert cause in line
    assert names(tmp_path / "out") == ["m good", "report.jsonl"]
    lines = [json.loads(line) for line in (tmp_path / "out/report.jsonl").read_text().splitlines()]
    assert [line["status"] for line in lines] == ["failed"] * 3 + ["done"] + ["failed"] * 3
    assert all(cause in line["error"] for line, (_, cause) in zip(lines[:3] + lines[4:], expected, strict=True))
    assert names(tmp_path / "out" / "m good") == [
        "face.glb",
        "fit.json",
        "preview.png",
        "texture.png",
        "visibility.png",
    ]


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_an_unwritable_output_gets_one_line(tmp_path, out, capsys):
    (tmp_path / "file").write_text("kept")
    assert uvkit("reconstruct", "any.jpg", "-o", tmp_path / out) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{tmp_path / out}: cannot be written" in line
    assert (tmp_path / "file").read_text() == "kept"


def test_photos_that_share_a_stem_never_overwrite_each_other(tmp_path, astronaut, hopper):
    out, small = tmp_path / "in" / "out", ("--texture-size", 128)
    save(tmp_path / "in" / "me.jpg", astronaut)
    save(tmp_path / "in" / "me.png", hopper)
    assert uvkit("reconstruct", tmp_path / "in", "-o", out, *small) == 0
    (out / "me" / "scene.blend").write_text("mine")
    first = {path: path.read_bytes() for path in out.glob("*/*")}
    assert uvkit("reconstruct", save(tmp_path / "later" / "me.jpg", astronaut[:, ::-1]), "-o", out, *small) == 0
    assert uvkit("reconstruct", tmp_path / "in", "-o", out, *small, "--force") == 0
    assert names(out) == ["me", "me-2", "me-3", "report.jsonl"]
    assert {path: path.read_bytes() for path in first} == first


@pytest.mark.parametrize(
    ("name", "stem"),
    [("...png", "photo"), (os.fsdecode(b"caf\xe9.png"), os.fsdecode(b"caf\xe9"))],
    ids=["dots", "latin-1"],
)
def test_an_odd_name_stays_inside_the_output(tmp_path, astronaut, name, stem):
    Image.fromarray(astronaut).save(tmp_path / name, "PNG")
    assert uvkit("reconstruct", tmp_path / name, "-o", tmp_path / "out", "--texture-size", 128) == 0
    assert names(tmp_path / "out") == [stem]


def test_more_faces_are_mentioned_or_all_taken(tmp_path, astronaut, hopper, capsys):
    pair = save(tmp_path / "pair.png", np.hstack([astronaut, hopper[:512]]))
    assert uvkit("reconstruct", pair, "-o", tmp_path / "one") == 0
    assert "has 2 faces" in capsys.readouterr().err
    assert uvkit("reconstruct", pair, "-o", tmp_path / "all", "--all-faces") == 0
    assert names(tmp_path / "all") == ["pair_0", "pair_1"]
    assert (tmp_path / "all/pair_0/face.glb").read_bytes() == (tmp_path / "one/pair/face.glb").read_bytes()


def test_render_draws_stills_and_turntables(result, tmp_path):
    assert uvkit("render", result, "-o", tmp_path / "row.png", "--yaw", -90, 0, 90, "--size", 100) == 0
    assert uvkit("render", result, "-o", tmp_path / "each", "--yaw", -90, 90, "--size", 100) == 0
    assert uvkit("render", result, "-o", tmp_path / "turn.gif", "--size", 32) == 0
    assert Image.open(tmp_path / "turn.gif").n_frames == 60
    row, right = (np.asarray(Image.open(tmp_path / name)) for name in ("row.png", "each/yaw_90.png"))
    np.testing.assert_array_equal(row[:, 200:], right)
    assert right[40:65, 60:75, 0].mean() > right[40:65, 20:35, 0].mean() + 50  # the face, right of the dark hair


def test_render_gives_the_same_picture_from_either_mesh(result, tmp_path):
    for name in ("fit.json", "texture.png", "face.obj"):
        (tmp_path / name).write_bytes((result / name).read_bytes())
    assert uvkit("render", result, "-o", tmp_path / "a.png") == uvkit("render", tmp_path, "-o", tmp_path / "b.png") == 0
    assert np.abs(np.int32(Image.open(tmp_path / "a.png")) - Image.open(tmp_path / "b.png")).mean() < 0.05


def test_list_shows_entries_and_refuses_an_unknown_registry(capsys):
    assert uvkit("list") == 0
    listed = capsys.readouterr().out
    assert all(word in listed for word in ("mirror", "builtin", "generators", "discriminators", "recognisers"))
    assert uvkit("list", "hats") == 1
    assert "choose from: detectors" in capsys.readouterr().err


def test_a_fault_on_one_photo_stops_no_other(tmp_path, astronaut, hopper, capsys, monkeypatch):
    each = GeneratorCompleter.each

    def fail_on_a(self, photos, *faces, seed):
        return 1 / 0 if photos[0].name.endswith("a.png") else each(self, photos, *faces, seed=seed)

    monkeypatch.setattr(GeneratorCompleter, "each", fail_on_a)
    photos = save(tmp_path / "a.png", astronaut), save(tmp_path / "b.png", hopper)
    assert uvkit("reconstruct", *photos, "-o", tmp_path / "out") == 1
    assert "a.png: failed unexpectedly (ZeroDivisionError" in capsys.readouterr().err
    assert names(tmp_path / "out") == ["b", "report.jsonl"]


def test_photos_in_a_batch_give_what_they_give_alone(tmp_path, astronaut, hopper, head):
    photos = [save(tmp_path / f"{i}.png", pixels) for i, pixels in enumerate([astronaut, hopper] * 2)]
    assert uvkit("reconstruct", *photos, "-o", tmp_path) == 0
    assert (tmp_path / "0/face.glb").read_bytes() == (tmp_path / "2/face.glb").read_bytes()
    record = json.loads((tmp_path / "2/fit.json").read_text())
    np.testing.assert_allclose(record["landmarks_68"], head.record()["landmarks_68"], atol=0.01)
    # Sums are rounded otherwise on another number of threads.
    assert np.quantile(np.abs(np.int32(Image.open(tmp_path / "2/texture.png")) - head.texture), 0.99) <= 1
