"""What `test_accelerator.py` runs, in a process of its own, on the device that `UVKIT_TEST_DEVICE` names."""

import json
import math
import os
from dataclasses import replace

import numpy as np
import pytest
import stand_in
import torch
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio as psnr

from uvkit import Reconstructor
from uvkit.cli import main
from uvkit.completers import MirrorCompleter
from uvkit.errors import ConfigError, NoFaceError
from uvkit.io.images import read_photo
from uvkit.registry import COMPLETERS
from uvkit.structures import Detections, Observation

DEVICE, SIZE = os.environ["UVKIT_TEST_DEVICE"], 256
counted = pytest.mark.skipif(DEVICE != "standin", reason="reads the stand-in's counters")


@COMPLETERS.register_module(name="fussy")
class Fussy(MirrorCompleter):
    """A plugin that knows nothing of devices, and fails on one photo."""

    def forward(self, observation, *, seed):
        assert observation.partial.texture.numpy().shape[0] == 1
        if observation.photo.name.endswith("1.png"):
            raise ZeroDivisionError
        return super().forward(observation, seed=seed)


@pytest.fixture(scope="module")
def placed():
    return Reconstructor(device=DEVICE, texture_size=SIZE)


@pytest.fixture(scope="module")
def photos(astronaut, hopper, turned):
    return [read_photo(each) for each in (astronaut, np.rot90(hopper), turned(40), turned(-80))]


def made(reconstructor, photos, all_faces=False):
    return [head for _, head in sorted(reconstructor.each(photos, all_faces, 0), key=lambda pair: pair[0])]


@torch.no_grad()
def test_each_stage_gives_a_batch_what_the_cpu_gives_each_photo(placed, reconstructor, photos):
    ours, theirs = placed.pipeline, reconstructor.pipeline
    moved = [photo.to(placed.device) for photo in photos]
    marks = [theirs.find_faces(photo)[0] for photo in photos]
    fits = [theirs.fitter(*pair) for pair in zip(photos, marks, strict=True)]
    seen = [theirs.unwrap(photo, fit, each.masks, SIZE) for photo, fit, each in zip(photos, fits, marks, strict=True)]
    landmarks, fit, partial = (type(parts[0]).cat(parts).to(placed.device) for parts in (marks, fits, seen))

    boxes = Detections.cat([theirs.detector.prominent(photo)[0] for photo in photos])
    assert (Detections.cat([each[0] for each in ours.detector.each(moved, False)]).boxes - boxes.boxes).abs().max() < 1
    # The CPU rounds its crops to 8 bits, which moves the points by a small part of their own uncertainty.
    found, expected = ours.landmarker.each(moved, boxes), landmarks.to("cpu")
    assert ((found.points - expected.points).norm(dim=2) / expected.sigma_px).mean(1).max() < 0.2
    assert (found.masks.skin - landmarks.masks.skin).abs().mean().item() < 0.003
    fitted = ours.fitter.each(moved, landmarks)
    assert fitted.vertices.device == placed.device
    assert (fitted.landmarks_68 - fit.landmarks_68).abs().max().item() < 0.1
    unwrapped = ours.unwrap.each(moved, fit, landmarks.masks, SIZE)
    assert (unwrapped.visibility - partial.visibility).abs().mean().item() < 2e-4
    assert ((unwrapped.texture - partial.texture) * partial.visibility).abs().mean().item() < 2e-5
    full = ours.completer.each(moved, partial, fit, seed=0).texture
    assert full.device == placed.device
    for texture, face in zip(full.cpu(), map(Observation, seen, fits, photos), strict=True):
        assert psnr(theirs.completer(face, seed=0).texture[0].numpy(), texture.numpy(), data_range=1) > 50


def test_a_batch_equals_its_photos_alone_whatever_fails_in_it(placed, photos):
    blank, hidden = read_photo(np.full((90, 120, 3), 99, np.uint8)), np.zeros(photos[0].pixels.shape[:2], bool)
    pair = read_photo(np.hstack([photos[2].pixels, photos[3].pixels]))
    first, none, masked, left, right, last = made(
        placed, [photos[0], blank, replace(photos[0], usable=hidden), pair, photos[3]], True
    )
    assert "no face" in str(none) and "masked out" in str(masked)
    assert left.faces_in_photo == right.faces_in_photo == 2
    for head, photo in ((first, photos[0]), (last, photos[3])):
        assert head.photo is photo
        assert psnr(placed(photo).texture, head.texture) > 50
    with pytest.raises(NoFaceError):
        placed([photos[0], blank])


@pytest.mark.parametrize(
    "options", [{"completer": "mirror", "texture_size": 200}, {"delight": True, "texture_size": 128}]
)
def test_other_options_give_what_they_give_on_the_cpu(options, photos, tmp_path):
    (config := tmp_path / "c.py").write_text(
        '_base_ = "uvkit::pipelines/default.py"\nfitter = dict(type="photometric")'
    )
    config = config if "delight" in options else None
    ours, theirs = (
        Reconstructor(config, device=device, **options)([photos[0], photos[2]]) for device in (DEVICE, "cpu")
    )
    assert min(psnr(a.texture, b.texture) for a, b in zip(ours, theirs, strict=True)) > 34


@counted
def test_more_photos_add_few_operations_and_few_waits(placed, photos):
    costs = []
    for count in (1, 1, 5):
        stand_in.counts.clear()
        made(placed, [photos[2]] * count)
        costs.append(stand_in.counts.copy())
    assert costs[2]["operations"] < costs[1]["operations"] + 4 * 200
    assert costs[2]["waits"] <= costs[1]["waits"] + 4 * 2  # each photo's texture and visibility


@counted
def test_the_batch_shrinks_until_it_fits_in_memory(photos, monkeypatch):
    small = Reconstructor(device=DEVICE, texture_size=SIZE)
    stand_in.memory["peak"] = 0
    expected = made(small, photos[2:])
    monkeypatch.setitem(stand_in.memory, "limit", 1.05 * stand_in.memory["peak"])
    heads = made(small, photos[2:] * 2)
    assert small.pipeline.batcher.size == 2
    assert all(np.array_equal(a.texture, b.texture) for a, b in zip(heads, expected * 2, strict=True))
    stand_in.memory["limit"] = stand_in.memory["held"] + 1e6
    with pytest.raises(ConfigError, match="too little free memory"):
        made(small, photos[2:])


def test_a_job_writes_every_photo_of_a_batch_but_the_one_that_a_plugin_fails_on(photos, tmp_path, capsys):
    names = ["0.png", "1.png", "a/2.png", "b/2.png", "3.png"]
    for name, photo in zip(names, [*photos, photos[0]], strict=True):
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        Image.fromarray(photo.pixels).save(tmp_path / "in" / name)
    command = ["reconstruct", str(tmp_path / "in"), "-o", str(out := tmp_path / "out"), "--device", DEVICE]
    assert main([*command, "--completer", "fussy", "--texture-size", "128", "--batch-size", "3"]) == 1
    assert "1.png: failed unexpectedly" in capsys.readouterr().err
    assert sorted(each.name for each in out.iterdir()) == ["0", "2", "2-2", "3", "report.jsonl"]
    yaws = [json.loads((out / name / "fit.json").read_text())["pose_deg"]["yaw"] for name in ("2", "2-2")]
    assert yaws == pytest.approx([40, -80], abs=6)


def test_the_benchmark_runs_batches(capsys):
    assert main(["benchmark", "--device", DEVICE, "--repeats", "1", "--batch-size", "2", "--texture-size", "128"]) == 0
    rates = [float(line.split()[0]) for line in capsys.readouterr().out.splitlines() if "textures a second" in line]
    assert len(rates) == 2 and all(0 < rate < math.inf for rate in rates)
