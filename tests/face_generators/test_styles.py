"""The StyleGANs, on random weights, against their equations written out the slow way."""

import pytest
import torch
from torch.nn.functional import conv2d, leaky_relu, pad

from uvkit.cli import main
from uvkit.errors import WeightsError
from uvkit.face_generators import MobileStyleGAN, StyleGAN2
from uvkit.face_generators.mobile_stylegan import _inverse_haar
from uvkit.networks.encoder import Encoder

D, C = 6, 4


def nvidia():
    rng, shapes = (
        torch.Generator().manual_seed(0),
        {"mapping.fc0.weight": (D, D), "mapping.fc0.bias": (D,), "synthesis.b4.const": (C, 4, 4)},
    )
    for side, part in ((4, "conv1"), (4, "torgb"), (8, "conv0"), (8, "conv1"), (8, "torgb")):
        own = {"weight": (3, C, 1, 1), "bias": (3,)}
        if part != "torgb":
            own = {"weight": (C, C, 3, 3), "bias": (C,), "noise_const": (side, side), "noise_strength": ()}
        shapes |= {
            f"synthesis.b{side}.{part}.{k}": v
            for k, v in (own | {"affine.weight": (C, D), "affine.bias": (C,)}).items()
        }
    return {name: torch.randn(shape, generator=rng) for name, shape in shapes.items()}


def rosinality(tensors):
    names = {
        "b4.conv1": "conv1",
        "b4.torgb": "to_rgb1",
        "b8.conv0": "convs.0",
        "b8.conv1": "convs.1",
        "b8.torgb": "to_rgbs.0",
    }
    found = {f"style.1.{k}": tensors[f"mapping.fc0.{k}"] for k in ("weight", "bias")}
    found["input.input"] = tensors["synthesis.b4.const"][None]
    for ours, theirs in names.items():
        own = {k.removeprefix(f"synthesis.{ours}."): v for k, v in tensors.items() if ours in k}
        found |= {f"{theirs}.conv.modulation.{k}": own[f"affine.{k}"] for k in ("weight", "bias")}
        found[f"{theirs}.conv.weight"] = own["weight"][None]
        if "rgb" in ours:
            found[f"{theirs}.bias"] = own["bias"].view(1, 3, 1, 1)
        else:
            found |= {f"{theirs}.activate.bias": own["bias"], f"{theirs}.noise.weight": own["noise_strength"].view(1)}
            found[f"noises.noise_{['conv1', 'convs.0', 'convs.1'].index(theirs)}"] = own["noise_const"][None, None]
    return {"g_ema": found, "g": {name: 0 * value for name, value in found.items()}}


def slow_stylegan2(tensors, styles):
    taps = torch.tensor([1.0, 3, 3, 1]) / 4

    def doubled(x, before, after):
        spaced = torch.zeros(len(x), 2 * x.shape[1], 2 * x.shape[2])
        spaced[:, ::2, ::2] = x
        return conv2d(pad(spaced, (before, after) * 2)[:, None], torch.outer(taps, taps)[None, None])[:, 0]

    def layer(name, x, style):
        own = {k.removeprefix(f"synthesis.{name}."): v for k, v in tensors.items() if name in k}
        weight = own["weight"] * (own["affine.weight"] @ style / D**0.5 + own["affine.bias"])[:, None, None]
        if "rgb" in name:
            return conv2d(x, weight / C**0.5, own["bias"])
        weight = weight / weight.flatten(1).norm(dim=1)[:, None, None, None]
        x = conv2d(doubled(x, 3, 2), weight.flip(2, 3)) if "conv0" in name else conv2d(x, weight, padding=1)
        return 2**0.5 * leaky_relu(x + own["noise_const"] * own["noise_strength"] + own["bias"][:, None, None], 0.2)

    x = layer("b4.conv1", tensors["synthesis.b4.const"], styles[0])
    image, x = layer("b4.torgb", x, styles[1]), layer("b8.conv1", layer("b8.conv0", x, styles[1]), styles[2])
    return doubled(image, 2, 1) + layer("b8.torgb", x, styles[3])


@pytest.mark.parametrize("layout", [dict, rosinality])
def test_stylegan2_in_both_layouts(layout, tmp_path):
    torch.save(layout(nvidia()), tmp_path / "g.pt")
    styles = torch.randn(2, 4, D, generator=torch.Generator().manual_seed(1))
    expected = torch.stack([slow_stylegan2(nvidia(), each) for each in styles])
    torch.testing.assert_close(2 * StyleGAN2(tmp_path / "g.pt")(styles) - 1, expected, atol=1e-4, rtol=1e-4)


def test_an_encoder_for_it_takes_two_steps(tmp_path):
    torch.save(nvidia(), tmp_path / "g.pt")
    options = [
        "model.generator.type=stylegan2",
        f"model.generator.weights={tmp_path}/g.pt",
        "val_dataloader.dataset.count=2",
    ]
    assert (
        main(
            [
                "train",
                "configs/ostec/encoder.py",
                "--max-iters",
                "2",
                "--work-dir",
                str(tmp_path),
                "--cfg-options",
                *options,
            ]
        )
        == 0
    )
    assert Encoder.load(tmp_path / "weights.safetensors")(torch.rand(1, 3, 8, 8)).shape == (1, D)


def test_the_inverse_haar_transform():
    mean, rows, columns, both = 8.0, 4.0, 2.0, 1.0
    found = _inverse_haar(torch.tensor([mean, rows, columns, both]).view(1, 4, 1, 1))
    assert found[0, 0].tolist() == [[7.5, 4.5], [2.5, 1.5]]


def test_the_real_mobilestylegan_draws_a_face_and_its_draft_starts_exact(mobile_stylegan, reconstructor):
    generator = MobileStyleGAN(mobile_stylegan)
    latents = generator.latents(torch.zeros(1, *generator.latent_shape))
    face = torch.nn.functional.avg_pool2d(generator(latents), 4)
    assert abs(reconstructor(face[0].permute(1, 2, 0).clamp(0, 1).numpy()).record()["pose_deg"]["yaw"]) < 10
    torch.testing.assert_close(generator.draft(latents, 256)(latents), face, atol=1e-3, rtol=0)


@pytest.mark.parametrize("kind", [StyleGAN2, MobileStyleGAN])
def test_a_missing_wrong_or_hostile_file_says_what_is_needed(kind, tmp_path):
    torch.save({"x": torch.zeros(1)}, tmp_path / "other.pt")
    torch.save(
        type("Hostile", (), {"__reduce__": lambda _: (open, (str(tmp_path / "ran"), "w"))})(), tmp_path / "code.pkl"
    )
    for name in ("gone.pt", "other.pt", "code.pkl", ""):
        with pytest.raises(WeightsError, match="needs weights="):
            kind(tmp_path / name)
    assert not (tmp_path / "ran").exists()
