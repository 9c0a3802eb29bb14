import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from uvkit.cli import main
from uvkit.completers import GeneratorCompleter
from uvkit.datasets import UVMaps
from uvkit.geometry.window import to_logs
from uvkit.io.configs import read_config
from uvkit.io.texture_model import read_texture_model
from uvkit.registry import DATASETS, MODELS

ROOT = Path(__file__).parents[2]
CONFIGS = sorted(
    path.relative_to(ROOT).as_posix()
    for method in ("uvgan", "context_encoder")
    for path in ROOT.glob(f"configs/{method}/*.py")
    if path.stem != "completer"
)
PAPER = "configs/uvgan/uvgan_wilduv.py"


@pytest.fixture(scope="module")
def options(uv_set):
    """Overrides that make a config small, and point it at the test's data."""

    def make(config):
        settings = read_config(ROOT / config)
        found = [
            "train_dataloader.batch_size=2",
            "default_hooks.checkpoint.interval=2",
            "default_hooks.logger.interval=1",
        ]
        found += [
            f"{loader}_dataloader.dataset.{key}" for loader in ("val", "test") for key in ("yaws_deg=[90,]", "count=1")
        ]
        found += ["test_evaluator.perceptual=False"]
        if settings.train_dataloader.dataset.type == "uv_mixture":
            found += [f"data_root={uv_set.parent}", f"train_dataloader.dataset.sets.portraits.folder={uv_set.name}"]
        elif settings.data_root:
            found += [f"data_root={uv_set}"]
        found += ["model.generator.width=4"] * (settings.model.generator.type != "folded")
        found += [f"model.adversaries.{k}.discriminator.width=4" for k, v in settings.model.adversaries.items() if v]
        return ["--cfg-options", *found]

    return make


def run(command, config, work_dir, *extra):
    return main([command, config, *map(str, extra), "--work-dir", str(work_dir)])


def checkpoint(path):
    return torch.load(path, weights_only=True)


@pytest.mark.parametrize("config", CONFIGS)
def test_each_config_takes_two_steps_with_the_losses_that_it_names(config, options, tmp_path, model, renderer):
    assert run("train", config, tmp_path, "--max-iters", 2, *options(config)) == 0
    logged = json.loads(next(tmp_path.glob("*/vis_data/scalars.json")).read_text().splitlines()[1])
    settings = read_config(ROOT / config).model
    adversaries = [name for name, adversary in settings.adversaries.items() if adversary]
    named = {*settings.losses, *adversaries, *(f"{name}_discriminator" for name in adversaries)}
    losses = {name.removesuffix("_loss"): value for name, value in logged.items() if name.endswith("_loss")}
    assert set(losses) == named | {
        name for name, key in (("identity", "loss"), ("feature", "layers")) if key in (settings.get("identity") or {})
    }
    assert all(0 < value < 10 for value in losses.values())
    GeneratorCompleter(model, renderer, tmp_path / "weights.safetensors")


def test_a_resumed_run_is_the_same_and_publishes_and_tests_its_average(options, tmp_path):
    assert run("train", PAPER, tmp_path, "--max-iters", 4, *options(PAPER)) == 0
    straight = checkpoint(tmp_path / "iter_4.pth")
    events = EventAccumulator(str(next(tmp_path.glob("*/vis_data")))).Reload()
    assert "val_0" in events.Tags()["images"]
    assert len(events.Scalars("pixel_loss")) == 4
    (tmp_path / "iter_4.pth").unlink()
    (tmp_path / "last_checkpoint").write_text(str(tmp_path / "iter_2.pth"))
    assert run("train", PAPER, tmp_path, "--max-iters", 4, "--resume", *options(PAPER)) == 0
    for part in ("state_dict", "ema_state_dict"):
        torch.testing.assert_close(checkpoint(tmp_path / "iter_4.pth")[part], straight[part], atol=0, rtol=0)

    published, name = load_file(tmp_path / "weights.safetensors")["output.0.weight"], "generator.output.0.weight"
    assert torch.equal(published, straight["state_dict"][name].half())
    assert not torch.equal(published, straight["ema_state_dict"][f"module.{name}"].half())
    scores = []
    for weights in ("iter_4.pth", "weights.safetensors"):
        assert run("test", PAPER, tmp_path / f"{weights}.test", tmp_path / weights, *options(PAPER)) == 0
        scores.append(json.loads(next(tmp_path.glob(f"{weights}.test/*/*.json")).read_text()))
    for name in ("uv/psnr@90", "uv/unseen_ssim@90", "uv/identity@90"):
        assert scores[0][name] == pytest.approx(scores[1][name], abs=0.01)


def test_each_side_of_the_game_moves_only_its_own_network():
    settings = read_config(ROOT / "configs/uvgan/uvgan_synthetic.py")
    model = MODELS.build(settings.model)
    model.prepare(dataset := DATASETS.build(settings.train_dataloader.dataset))
    batch = torch.utils.data.default_collate([dataset[0]] * 2)
    for name, loss in model(mode="loss", **batch).items():
        model.zero_grad()
        loss.backward(retain_graph=True)
        moved = {key.split(".")[0] for key, value in model.named_parameters() if value.grad is not None}
        assert moved == {"discriminators" if "discriminator" in name else "generator"}, name


def test_two_cpu_processes_train_one_model_that_resumes(options, tmp_path):
    command = [ROOT / "tools/dist_train.sh", PAPER, "2", "--work-dir", tmp_path, *options(PAPER)]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "",
    }
    done = subprocess.run([*command, "--max-iters", "4"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "GPU number: 2" in done.stdout  # mmengine's name for the number of processes
    straight = checkpoint(tmp_path / "iter_4.pth")["state_dict"]
    (tmp_path / "iter_4.pth").unlink()
    (tmp_path / "last_checkpoint").write_text(str(tmp_path / "iter_2.pth"))
    subprocess.run([*command, "--max-iters", "4", "--resume"], env=environment, capture_output=True, check=True)
    torch.testing.assert_close(checkpoint(tmp_path / "iter_4.pth")["state_dict"], straight)


def test_mixed_precision_changes_the_losses_only_a_little(options, tmp_path):
    config, losses = "configs/uvgan/ablation_b.py", []
    for wrapper in ("OptimWrapper", "CPUAmpOptimWrapper"):
        assert (
            run(
                "train", config, tmp_path / wrapper, "--max-iters", 1, *options(config), f"optim_wrapper.type={wrapper}"
            )
            == 0
        )
        losses.append(
            json.loads(next(tmp_path.glob(f"{wrapper}/*/vis_data/scalars.json")).read_text().splitlines()[0])["loss"]
        )
    assert 0 < abs(losses[0] - losses[1]) < 0.02 * losses[0]


def test_what_is_missing_is_named_with_the_way_out(uv_set, tmp_path, capsys):
    small = ["--cfg-options", "model.generator.width=2"]
    assert run("train", PAPER, tmp_path, *small, f"data_root={tmp_path}") == 1
    assert "uvkit build-uvdb" in capsys.readouterr().err
    assert (
        run("train", PAPER, tmp_path, *small, f"data_root={uv_set}", "model.identity.recogniser.weights=no.onnx") == 1
    )
    assert "no.onnx: is an ONNX file" in capsys.readouterr().err


def test_the_shipped_uvgan_beats_the_context_encoder_through_the_whole_completer(uv_set, tmp_path):
    scores = []
    for name in ("uvgan", "context_encoder"):
        settings = [f"model.completer.type={name}", f"data_root={uv_set.parent}", "test_evaluator.perceptual=False"]
        settings += ["test_dataloader.dataset.split=train", "test_dataloader.dataset.yaws_deg=[-90,90]"]
        assert (
            main(["test", "configs/uvgan/completer.py", "--work-dir", str(tmp_path / name), "--cfg-options", *settings])
            == 0
        )
        scores.append(json.loads(next(tmp_path.glob(f"{name}/*/*.json")).read_text())["uv/unseen_psnr@90"])
    assert scores[0] > scores[1] > 15


def test_the_texture_model_spans_the_maps_that_it_was_made_from(uv_set, tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/fit_texture_model.py", uv_set, "-o", tmp_path / "model"], check=True)
    model, (truth,) = read_texture_model(tmp_path / "model"), UVMaps(str(uv_set), []).windows_of(0)
    offset = torch.nn.functional.avg_pool2d(to_logs(truth) - model.mean, 4).flatten()
    basis = model.basis.flatten(1).T
    assert (offset - basis @ torch.linalg.lstsq(basis, offset[:, None]).solution[:, 0]).norm() < 0.02 * offset.norm()
    torch.testing.assert_close(model.mean, model.mean.flip(2))
