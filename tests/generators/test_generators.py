import pytest
import torch

from uvkit.discriminators import PatchDiscriminator
from uvkit.errors import WeightsError
from uvkit.generators import ContextEncoder, FoldedUNet, GatedUNet, UNet
from uvkit.geometry import window
from uvkit.io.entries import read_entry, write_entry
from uvkit.io.weights import SHIPPED
from uvkit.networks.stored import for_inference
from uvkit.plugins import build
from uvkit.registry import GENERATORS

SMALL = [
    {"type": "unet", "width": 4},
    {"type": "context_encoder", "width": 4, "bottleneck": 16},
    {"type": "context_encoder", "width": 4, "channel_wise": True},
    {"type": "gated"},
    {"type": "folded"},
]


def half_seen():
    partial = torch.rand(2, 4, 256, 256, generator=torch.Generator().manual_seed(0))
    partial[:, 3] = (torch.arange(256) < 128).float()
    return partial


def test_the_papers_networks_have_the_sizes_of_their_layers():
    with torch.device("meta"):
        networks = UNet(), PatchDiscriminator(), ContextEncoder()
        assert networks[1](torch.zeros(1, 3, 256, 256), torch.zeros(1, 4, 256, 256)).shape == (1, 1, 30, 30)
    kernels = [sum(p.numel() for p in network.parameters() if p.ndim == 4) / 16 for network in networks]
    encoder = 6 * 64 + 64 * 128 + 128 * 256 + 256 * 512 + 4 * 512 * 512
    assert kernels[0] == encoder + 512 * 512 + 3 * 1024 * 512 + 1024 * 256 + 512 * 128 + 256 * 64 + 128 * 3
    assert kernels[1] == 6 * 64 + 64 * 128 + 128 * 256 + 256 * 512 + 512
    assert kernels[2] == 2 * (3 * 64 + 2 * 64 * 64 + 64 * 128 + 128 * 256 + 256 * 512 + 512 * 4000)


@pytest.mark.parametrize("config", SMALL, ids=str)
def test_a_stored_generator_computes_the_same_and_never_reads_unseen_colours(config, tmp_path):
    torch.manual_seed(0)
    generator, partial, noise = build(GENERATORS, config), half_seen(), window.noise(2, 0)
    with torch.no_grad():
        for parameter in generator.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        generator(partial, noise)
        expected = generator.eval()(partial, noise)
    write_entry(tmp_path / "g", GENERATORS, config, generator.state_dict(), layout_id="layout")
    partial[:, :3, :, 128:] = 0
    stored = for_inference(read_entry(tmp_path / "g", GENERATORS, "layout"))
    torch.testing.assert_close(stored(partial, noise), expected, atol=0.01, rtol=0)
    with pytest.raises(WeightsError, match="UV layout layout"):
        read_entry(tmp_path / "g", GENERATORS, "another")


@pytest.mark.parametrize("kind", [GatedUNet, FoldedUNet])
def test_an_untrained_gated_generator_keeps_what_was_seen_and_mirrors_it(kind):
    partial = half_seen()
    partial[:, :3] = 0.4 + 0.2 * partial[:, :3]
    left, right = window.high_pass(output := kind()(partial, window.noise(2, 0)).detach()).split(128, 3)
    torch.testing.assert_close(output[..., :128], partial[:, :3, :, :128])
    assert torch.corrcoef(torch.stack([left.flatten(), right.flip(3).flatten()]))[0, 1] > 0.95


@pytest.mark.parametrize("far_side", [0, 0.97, 1])
def test_the_folded_generator_gives_a_mirrored_map_the_mirrored_face(far_side):
    torch.manual_seed(0)
    generator, partial, noise = FoldedUNet().eval().requires_grad_(False), half_seen(), torch.zeros(2, 3, 256, 256)
    partial[:, 3] = 0.5 * partial[:, 3].clamp(min=far_side)
    untrained = generator(partial, noise)
    for parameter in generator.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    output = generator(partial, noise)
    assert (output - untrained).abs().mean() > 0.005
    torch.testing.assert_close(generator(partial.flip(3), noise).flip(3), output, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["uvgan", "context_encoder"])
def test_black_white_and_wholly_masked_maps_give_finite_windows(model, name):
    generator = for_inference(read_entry(SHIPPED / f"{name}.safetensors", GENERATORS, model.layout.id))
    maps = torch.tensor([[0.0, 0, 0, 1], [1, 1, 1, 1], [0, 0, 0, 0]])[..., None, None].expand(-1, -1, 256, 256)
    assert generator(maps, window.noise(3, 0)).isfinite().all()
