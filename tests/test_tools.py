"""The tools that make what ships."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import skimage.data
import torch
from PIL import Image

from uvkit.datasets import London
from uvkit.evaluation.fit import landmark_error
from uvkit.geometry.camera import pose_deg, project
from uvkit.head_models import load_builtin
from uvkit.io import london
from uvkit.io.records import read_record
from uvkit.structures import Camera

TOOLS = Path(__file__).parents[1] / "tools"


def test_baking_gives_the_shipped_head(tmp_path, model, anny_wheel, teachers_folder):
    ict = teachers_folder / "ict-facekit" / "ict_head.npz"
    subprocess.run([sys.executable, TOOLS / "bake_head.py", anny_wheel, ict, "-o", tmp_path / "head"], check=True)
    baked = load_builtin(tmp_path / "head")  # Rounding moves the registration by a fraction of a millimetre.
    torch.testing.assert_close(baked.mean, model.mean, atol=5e-4, rtol=0)
    torch.testing.assert_close(baked.expression_basis, model.expression_basis, atol=5e-4, rtol=0)
    spreads = [head.identity_basis.square().sum(0).sqrt() for head in (baked, model)]  # components have no fixed sign
    torch.testing.assert_close(*spreads, atol=5e-4, rtol=0)
    np.testing.assert_array_equal(baked.layout.triangles, model.layout.triangles)
    assert (model.mean[baked.landmarks_68] - model.mean[model.landmarks_68]).norm(dim=1).max() < 0.003
    assert np.abs(baked.layout.uv - model.layout.uv).mean() < 0.002


def test_prepared_labels_agree_with_londons_template_and_views(tmp_path, model, london_folder, teachers_folder, hopper):
    photos, scenery = tmp_path / "photos", tmp_path / "scenery"
    for folder in (photos / "london", photos / "congress", scenery):
        folder.mkdir(parents=True)
    (photos / "london" / "002").symlink_to(london_folder / "002")
    (photos / "london" / "people.csv").write_text("id,split\n2,train\n", encoding="utf-8-sig")
    for path in sorted((london_folder.parent / "congress").glob("*.webp"))[:12]:
        (photos / "congress" / path.name).symlink_to(path)
    for name, pixels in (("rocket", skimage.data.rocket()), ("person", hopper)):
        Image.fromarray(pixels).save(scenery / f"{name}.png")
    options = ["--photos", photos, "--teachers", teachers_folder, "--scenery", scenery, "-o", tmp_path / "out"]
    subprocess.run([sys.executable, TOOLS / "prepare_data.py", *options], check=True)

    assert len(list((tmp_path / "out/scenes").iterdir())) == 1
    assert len(list((tmp_path / "out/labels/train").glob("congress-*"))) >= 9
    front, profile = (
        read_record(tmp_path / f"out/labels/train/london-002-neutral_{view}.npz") for view in ("front", "left_profile")
    )
    cameras = [Camera(*(torch.from_numpy(record[name])[None] for name in "KRt")) for record in (front, profile)]
    assert -100 < pose_deg(cameras[1])[0, 0] < -75
    np.testing.assert_array_equal(front["identity"], profile["identity"])

    # This sitter smiles with parted lips.
    for view in ("front", "left_profile"):
        smile = read_record(tmp_path / f"out/labels/train/london-002-smiling_{view}.npz")
        lips = model.shape(*(torch.from_numpy(smile[name])[None] for name in ("identity", "expression")))
        assert lips[0, model.landmarks_68[62], 1] - lips[0, model.landmarks_68[66], 1] > 0.003

    # The label is in its crop's pixels, so it is laid on the template by scale and shift.
    vertices = model.shape(*(torch.from_numpy(front[name])[None] for name in ("identity", "expression")))
    marks = project(vertices[:, model.landmarks_68], cameras[0])[0, :, :2].numpy()
    ours = marks[list(london.TEMPLATE_OF_IBUG)]
    truth = np.loadtxt(london_folder / "002/neutral_front.txt")[list(london.TEMPLATE_OF_IBUG.values())]
    marks = (marks - ours.mean(0)) * np.sqrt(truth.var(0).sum() / ours.var(0).sum()) + truth.mean(0)
    assert (
        landmark_error(marks, London(str(photos / "london"), "train").truth(london_folder / "002/neutral_front.webp"))
        < 3
    )  # percent
