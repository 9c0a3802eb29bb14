"""The wheel and a plugin, installed outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from uvkit.cli import make_parser

ROOT = Path(__file__).parents[1]
# Only the core dependencies may be imported, and nothing may open a connection.
LAUNCH = """
import socket, sys
for name in "albumentations matplotlib onnxruntime trimesh skimage huggingface_hub mmcv onnx nicegui".split():
    sys.modules[name] = None
socket.socket.connect = None
import uvkit.cli
assert "installed" in uvkit.cli.__file__
sys.exit(uvkit.cli.main())
"""
IN_TURN = """
import shlex, sys, uvkit.cli
assert "installed" in uvkit.cli.__file__
for line in sys.argv[1:]:
    assert uvkit.cli.main(shlex.split(line)) == 0, line
"""
PAGES = [*sorted(ROOT.glob("docs/*.md")), *ROOT.glob("*/*/README.md"), ROOT / "README.md"]
RUN_PAGES = [
    "docs/usage.md",
    "docs/recognition.md",
    "docs/ostec.md",
    "docs/deploying.md",
    "projects/gated_conv/README.md",
]
# What needs a GPU, a browser, or files that are the user's to get, has tests of its own.
NOT_RUN = r"^app|^transfer|^(train|test) configs/|--device cuda|tensorrt|^deploy configs/pipelines|stylegan|mine"


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text().replace("\\\n", ""), re.DOTALL)
    return [
        shlex.split(line, comments=True)
        for line in re.findall(r"(?:^|&& |-m )uvkit (.*)", "".join(blocks), re.MULTILINE)
    ]


@pytest.fixture(scope="module")
def run(tmp_path_factory, astronaut):
    folder = tmp_path_factory.mktemp("wheel")
    source = folder / "source"
    for name in ("uvkit", "configs", "projects"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".mim"))
    for name in ("pyproject.toml", "setup.py", "model-index.yml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, folder / "installed", source], check=True)
    for plugin, target in (("flat_fill", "plugin"), ("gated_conv", "gated_conv")):
        subprocess.run([*install, folder / target, source / "projects" / plugin], check=True)
    shutil.rmtree(source)
    Image.fromarray(astronaut).save(folder / "photo.png")

    def launch(*arguments, path, script=LAUNCH, within=folder):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [folder / "installed", *path]))}
        command = [sys.executable, "-c", script, *map(str, arguments)]
        done = subprocess.run(command, cwd=within, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    launch.folder = folder
    return launch


def test_the_wheel_gives_the_same_head_as_the_checkout(run, head):
    assert run("reconstruct", "photo.png", "-o", "out", path=[]).stderr == ""
    assert np.abs(np.int32(Image.open(run.folder / "out/photo/texture.png")) - head.texture).mean() < 0.05


def test_a_plugin_loads_by_entry_point_and_by_custom_imports(run):
    project = ROOT / "projects" / "flat_fill"
    run("reconstruct", "photo.png", "-o", "a", "--completer", "flat_fill", path=[run.folder / "plugin"])
    run("reconstruct", "photo.png", "-o", "b", "--config", project / "config.py", path=[project])
    for out in "ab":
        texture, visibility = (
            np.asarray(Image.open(run.folder / out / "photo" / n)) for n in ("texture.png", "visibility.png")
        )
        nape = np.s_[400:800, :30]
        assert visibility[nape].max() == np.ptp(texture[nape], axis=(0, 1)).max() == 0


def test_a_broken_plugin_is_named_and_stops_nothing(run, tmp_path):
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[uvkit.plugins]\nbroken = no_such_module\n")
    done = run("list", "completers", path=[tmp_path, run.folder / "plugin"])
    assert "the plugin broken" in done.stderr
    assert "flat_fill" in done.stdout


def test_the_wheel_holds_the_apps_script(run):
    assert (run.folder / "installed/uvkit/app/head.js").read_text() == (ROOT / "uvkit/app/head.js").read_text()


def test_verifying_needs_no_extra(run):
    assert run("verify", "photo.png", "photo.png", path=[]).stdout.startswith("same person")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_docs_commands_parse_and_their_configs_and_links_exist(page):
    for command in commands_of(page):
        make_parser().parse_args(command)
        assert all((ROOT / word).is_file() for word in command if word.startswith(("configs/", "projects/")))
    assert all((page.parent / link).exists() for link in re.findall(r"]\((?!http)([^)#]+)", page.read_text()))


@pytest.mark.parametrize("page", RUN_PAGES)
def test_the_wheel_runs_the_docs_commands(run, page, tmp_path, astronaut, hopper, turned):
    photos = {
        "photo.jpg": astronaut,
        "other.jpg": hopper,
        "left.jpg": turned(-50),
        "right.jpg": turned(50),
        "photos/a.jpg": hopper,
    }
    (tmp_path / "photos").mkdir()
    for name, pixels in photos.items():
        Image.fromarray(pixels).save(tmp_path / name)
    (tmp_path / "projects").symlink_to(ROOT / "projects")
    few = " --cfg-options val_dataloader.dataset.count=1 test_dataloader.dataset.count=1"
    brief = {"train": f" --max-iters 2{few}", "test": few, "benchmark": " --repeats 1"}
    lines = [shlex.join(command) + brief.get(command[0], "") for command in commands_of(ROOT / page)]
    lines = [line for line in lines if not re.search(NOT_RUN, line)]
    assert lines
    run(*lines, path=[run.folder / "gated_conv"], script=IN_TURN, within=tmp_path)
