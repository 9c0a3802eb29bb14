import json
import os
from pathlib import Path

import cv2
import modelindex
import numpy as np
import pytest
import skimage.data
import torch
import yaml
from safetensors.torch import load_file

from uvkit.cli import main
from uvkit.detectors import CentreDetector
from uvkit.geometry import crops
from uvkit.geometry.camera import warp_camera
from uvkit.geometry.device import as_maps
from uvkit.io.configs import read_config
from uvkit.io.records import write_record
from uvkit.io.weights import SHIPPED
from uvkit.landmarkers import DenseLandmarker
from uvkit.registry import DATASETS

ROOT = Path(__file__).parents[2]
MODELS = [
    model
    for metafile in yaml.safe_load((ROOT / "model-index.yml").read_text())["Import"]
    for model in yaml.safe_load((ROOT / metafile).read_text())["Models"]
]
TRAINED = ["configs/detector/centre.py", "configs/landmarker/dense.py", "configs/landmarker/dense_round2.py"]


@pytest.fixture(scope="module")
def data(tmp_path_factory, reconstructor, hopper):
    """A training folder with one photo, labelled by the shipped networks."""
    root, head = tmp_path_factory.mktemp("data"), reconstructor(hopper)
    box = reconstructor.pipeline.detector(head.photo).boxes[0].numpy().reshape(2, 2)
    affine = crops.crop_affine(box.mean(0), 2.2 * np.ptp(box, axis=0).max(), 384)
    picture, full = crops.crop(hopper, affine, 384), np.full((384, 384), 255, np.uint8)
    camera = warp_camera(head.fit.camera, torch.from_numpy(affine)[None])
    fit = {"identity": head.fit.identity[0].numpy(), "expression": head.rig.weights, "whole_head": True}
    for split in ("train", "val"):
        write_record(
            root / "crops" / split / "a.npz",
            picture=picture,
            person=full,
            inside=full,
            box=crops.transform(affine, box),
        )
        write_record(
            root / "labels" / split / "a.npz",
            picture=np.dstack([picture, full]),
            layers=np.dstack([full, 0 * full, full, full]),
            head_model_id=head.head_model_id,
            **{name: getattr(camera, name)[0].numpy() for name in "KRt"},
            **fit,
        )
    write_record(
        root / "textures/train/a.npz", texture=np.dstack([cv2.resize(head.texture, (384, 384)), 0 * full]), **fit
    )
    write_record(root / "scenes/a.npz", picture=skimage.data.coffee())
    write_record(root / "objects/a.npz", picture=skimage.data.logo())
    return root


def run(command, config, data, work_dir, *extra):
    small = ["train_dataloader.batch_size=2", "val_dataloader.dataset.length=4", "test_dataloader.dataset.length=4"]
    options = [f"data_root={data}", "model.start=None", *small]
    options += ["default_hooks.checkpoint.interval=2", "default_hooks.logger.interval=1"]
    return main([command, config, *map(str, extra), "--work-dir", str(work_dir), "--cfg-options", *options])


def test_the_model_index_names_files_that_exist():
    configs = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("configs/[!_]*/*.py")}
    assert {model["Config"] for model in MODELS} == configs
    assert not modelindex.load(str(ROOT / "model-index.yml")).check(silent=True)
    for model in MODELS:
        assert (ROOT / model["Config"]).is_file()
        assert (ROOT / model.get("Weights", ".")).exists()


def test_a_second_round_starts_from_the_first(data, tmp_path):
    options = [
        f"data_root={data}",
        f"model.start={SHIPPED / 'landmarker.safetensors'}",
        "train_dataloader.num_workers=0",
    ]
    options += ["train_dataloader.batch_size=2", "val_dataloader.dataset.length=2"]
    assert main(["train", TRAINED[2], "--max-iters", "2", "--work-dir", str(tmp_path), "--cfg-options", *options]) == 0
    before, after = (load_file(path) for path in (SHIPPED / "landmarker.safetensors", tmp_path / "weights.safetensors"))
    assert 0 < (after["queries.weight"] - before["queries.weight"]).abs().max() < 0.002


@pytest.mark.parametrize("config", TRAINED[:2])
def test_each_config_trains_resumes_exactly_and_publishes_usable_weights(config, data, model, tmp_path):
    assert run("train", config, data, tmp_path, "--max-iters", 4) == 0
    straight = torch.load(tmp_path / "iter_4.pth", weights_only=True)["state_dict"]
    halfway = torch.load(tmp_path / "iter_2.pth", weights_only=True)["state_dict"]
    assert not torch.equal(straight["network.backbone.conv_stem.weight"], halfway["network.backbone.conv_stem.weight"])

    (tmp_path / "iter_4.pth").unlink()
    (tmp_path / "last_checkpoint").write_text(str(tmp_path / "iter_2.pth"))
    assert run("train", config, data, tmp_path, "--max-iters", 4, "--resume") == 0
    torch.testing.assert_close(torch.load(tmp_path / "iter_4.pth", weights_only=True)["state_dict"], straight)

    weights = tmp_path / "weights.safetensors"
    stage = CentreDetector(weights) if "detector" in config else DenseLandmarker(model, weights)
    assert all(parameter.isfinite().all() for parameter in stage.parameters())
    assert run("test", config, data, tmp_path / "test", tmp_path / "iter_4.pth") == 0
    (metrics,) = (tmp_path / "test").glob("*/*.json")
    assert any(name.startswith("mean/") for name in json.loads(metrics.read_text()))


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("hostile", [True, False])
def test_a_checkpoint_never_runs_code_and_must_fit(data, tmp_path, capsys, hostile):
    torch.save({"state_dict": {}, "meta": {"extra": Payload(tmp_path / "ran") if hostile else 0}}, tmp_path / "bad.pth")
    assert run("test", TRAINED[0], data, tmp_path, tmp_path / "bad.pth") == 1
    assert ("plain data" if hostile else "no weights that fit") in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


def test_missing_data_says_how_to_make_it(tmp_path, capsys):
    assert run("train", TRAINED[0], tmp_path / "nothing", tmp_path) == 1
    assert "tools/prepare_data.py" in capsys.readouterr().err


def test_augmented_labels_stay_on_the_face(data, reconstructor):
    """The shipped network, which never saw this person, finds the points where the labels put them."""
    config = read_config(ROOT / "configs/landmarker/dense.py").train_dataloader.dataset
    dataset, network = DATASETS.build({**config, "data_root": str(data)}), reconstructor.pipeline.landmarker.network
    samples = [sample for sample in map(dataset.__getitem__, range(24)) if sample["present"]]
    found = network(as_maps(*(sample["picture"] for sample in samples)) / 255).points.numpy()
    errors = [
        np.linalg.norm(p - s["points"], axis=1)[27:68].mean() * s["mm_per_px"]
        for p, s in zip(found, samples, strict=True)
    ]
    assert np.median(errors) < 4
