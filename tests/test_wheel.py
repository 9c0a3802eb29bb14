"""The wheel and a plugin, installed outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
# Only the core dependencies may be imported, and nothing may open a connection.
LAUNCH = """
import socket, sys
for name in ("albumentations", "matplotlib", "onnxruntime", "trimesh", "skimage", "huggingface_hub", "mmcv", "onnx"):
    sys.modules[name] = None
socket.socket.connect = None
import uvkit.cli
assert "installed" in uvkit.cli.__file__
sys.exit(uvkit.cli.main())
"""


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
    subprocess.run([*install, folder / "plugin", source / "projects" / "flat_fill"], check=True)
    shutil.rmtree(source)
    Image.fromarray(astronaut).save(folder / "photo.png")

    def launch(*arguments, path):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [folder / "installed", *path]))}
        command = [sys.executable, "-c", LAUNCH, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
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
