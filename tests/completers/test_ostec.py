import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from uvkit.apis.conformance import check_completer
from uvkit.apis.portraits import Portraitist
from uvkit.cli import main
from uvkit.completers import OSTeC
from uvkit.completers.ostec import Projector, rules
from uvkit.errors import WeightsError
from uvkit.geometry.similarity import psnr
from uvkit.io.configs import read_config
from uvkit.io.directions import read_directions
from uvkit.labelling.attributes import fit_directions
from uvkit.structures import Observation, Sketch

# Five texels in a row, as the photo and two views see them.
SCORES = np.array([[[0.9, 0.45, 0.3, -1, -1]], [[0.5, 0.95, 0.9, 0.6, -1]], [[-1, 0.2, 0.7, 0.8, -1]]], np.float32)


def test_dominance_and_masks_on_a_row_worked_out_by_hand():
    # Weighted by 2, 1.3 and 1, and clipped: (1, .65, -), (.9, 1, .2), (.6, 1, .7), (-, .78, .8), and nobody's.
    owners = rules.dominant(SCORES, [2, 1.3, 1])
    assert owners.tolist() == [[0, 1, 1, 2, 0]]
    assert rules.dominant(SCORES, [0.1, 1.3, 1]).tolist() == [[1, 1, 1, 2, 0]]
    # The photo's 0.45 is over 0.4, but twice it is under the first view's 0.95.
    assert rules.known_to(1, SCORES, owners, 0.4).tolist() == [[True, False, False, False, False]]
    assert rules.known_to(2, SCORES, owners, 0.4).tolist() == [[True, True, True, False, False]]


def test_stitching_and_colour_matching_on_the_same_row():
    textures = [np.full((1, 5, 3), level, np.float32) for level in (0, 10, 20)]
    assert rules.stitch(textures, SCORES, [2, 1.3, 1], 0.1)[0, :, 0] == pytest.approx([0, 10, 10, 20, 0], abs=1e-3)
    near, far = np.exp([-1 / 0.5, -4 / 0.5])  # the Gaussian of 0.5 at one texel and at two
    soft = rules.stitch(textures, SCORES, [2, 1.3, 1], 0.5)[0, :, 0]
    assert soft[2] == pytest.approx((10 + 10 * near + 20 * near) / (1 + 2 * near + 2 * far), abs=1e-3)
    assert soft[4] == 0  # no view sees it, however near its border is
    reference = np.random.default_rng(0).random((8, 8, 3))
    np.testing.assert_allclose(
        rules.match_colours(0.8 * reference + 0.3, reference, reference[..., 0] > 0.3), reference, atol=2e-3
    )


def test_projection_finds_a_face_of_the_generator_from_half_of_it(model):
    losses = dict.fromkeys(["identity", "landmarks", "perceptual"]) | {"prior": {"type": "latent_prior", "weight": 0.1}}
    projector = Projector(model, losses=losses, steps=60)
    generator = projector.generator
    generator.encoder, normal = None, 0.6 * torch.randn(1, 1, 160, generator=torch.Generator().manual_seed(0))
    face, mean = (generator(generator.latents(each)).clamp(0, 1) for each in (normal, 0 * normal))
    known = (torch.arange(128) < 64).expand(1, 1, 128, 128).float()
    found, light = projector(Sketch(face * known, known, None, np.zeros((68, 2)), None))
    drawn = projector.draw(generator.latents(found), light, 128)
    assert psnr(drawn, face, known) > psnr(mean, face, known) + 8
    assert psnr(drawn, face, 1 - known) > psnr(mean, face, 1 - known) + 1


@pytest.fixture(scope="module")
def profile(reconstructor, turned):
    head, pipeline = reconstructor(turned(75)), reconstructor.pipeline
    return Observation(pipeline.unwrap(head.photo, head.fit, None, 256), head.fit, head.photo)


def test_the_soft_mode_keeps_the_photo_and_the_papers_settings_redraw_it(profile, model, renderer):
    paper = read_config("configs/ostec/paper.py").to_dict()["completer"] | {"resolution": 128}
    paper["projection"] |= {"generator": {"type": "compact"}, "steps": 2, "size": 64}
    del paper["type"]
    soft, hard = OSTeC(model, renderer, resolution=128, projection={"steps": 3}), OSTeC(model, renderer, **paper)
    start, seen = soft.mirror(profile, seed=0).texture, profile.partial.visibility > 0.4
    changes = [(completer(profile, seed=0).texture - start).abs() for completer in (soft, hard)]
    assert (changes[0] * seen).max() == 0
    assert min((changes[0] * ~seen).max(), (changes[1] * seen).max()) > 0.05
    assert torch.equal(soft(profile, seed=0).texture, soft(profile, seed=0).texture)


def test_it_conforms(tmp_path):
    quick = "completer = dict(resolution=128, views=[(0, 0, 2)], projection=dict(steps=1))"
    (tmp_path / "quick.py").write_text(f"_base_ = 'uvkit::ostec/fast.py'\n{quick}")
    assert [failure for _, failure in check_completer(config=tmp_path / "quick.py") if failure] == []


def test_frontalise_gives_the_same_person_from_the_front_and_overwrites_nothing(
    turned, tmp_path, reconstructor, verifier, astronaut
):
    Image.fromarray(turned(60)).save(photo := tmp_path / "me.png")
    for method, name in (("render", "me-2.png"), ("projection", "me-3.png")):
        assert main(["frontalise", str(photo), "-o", str(tmp_path), "--method", method, "--size", "256"]) == 0
        assert abs(reconstructor(tmp_path / name).record()["pose_deg"]["yaw"]) < 5
        assert verifier(tmp_path / name, astronaut).same
    np.testing.assert_array_equal(Image.open(photo), turned(60))


def test_the_shipped_smile_direction_widens_the_mouth(hopper, reconstructor):
    marks = [reconstructor(face).fit.landmarks_68[0] for face in Portraitist(size=256).edit(hopper, "smile", [-2, 2])]
    narrow, wide = ((each[54] - each[48]).norm() for each in marks)
    assert wide > 1.04 * narrow


def test_directions_are_recovered_apart_from_each_other():
    rng = torch.Generator().manual_seed(0)
    age = torch.randn(500, generator=rng)
    smile = 0.7 * age + torch.randn(500, generator=rng)
    found = fit_directions(torch.stack([2 * age, 3 * smile], 1), {"age": age.tolist(), "smile": smile.tolist()})
    torch.testing.assert_close(found["age"], torch.tensor([2 * age.std(), 0]), atol=0.01, rtol=0)


def test_directions_come_from_a_table_or_a_npy_file(people, face_cache, tmp_path):
    (tmp_path / "labels.csv").write_text("id;Turn\n" + "".join(f"{yaw};{abs(yaw)}\n" for yaw in (0, -50, 50, -85, 85)))
    tool, out = Path(__file__).parents[2] / "tools/fit_directions.py", tmp_path / "d.safetensors"
    options = ["--labels", tmp_path / "labels.csv", "--attributes", "turn", "--cache", face_cache, "-o", out]
    subprocess.run([sys.executable, tool, people / "eileen", *options], check=True)
    assert read_directions(out, "compact", (1, 160))["turn"].norm() > 0.1
    np.save(tmp_path / "age.npy", np.ones((1, 512)))
    assert read_directions(tmp_path / "age.npy", "stylegan2", (18, 512))["age"].sum() == 512
    for path in (out, tmp_path / "age.npy"):
        with pytest.raises(WeightsError, match="generator"):
            read_directions(path, "other", (1, 160))
