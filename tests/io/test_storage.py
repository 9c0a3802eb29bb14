import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from uvkit.detectors.centre import CentreNetwork
from uvkit.errors import InputError, OutputError, WeightsError
from uvkit.io.atomic import write_files
from uvkit.io.results import read_mesh
from uvkit.io.weights import SHIPPED


@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_leaves_things_as_they_were(tmp_path, monkeypatch, exists):
    if exists:
        write_files(tmp_path / "head", {"a": b"old", "b": b"old"})
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    write = Path.write_bytes

    def fail_on_b(path, data):
        write(path, data[:1])
        if path.name == "b":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_on_b)
    with pytest.raises(OutputError, match=r"head: .*No space left"):
        write_files(tmp_path / "head", {"a": b"new", "b": b"new"})
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_stored_network_computes_what_it_did_in_training(tmp_path):
    torch.manual_seed(0)
    network, images = CentreNetwork(), torch.rand(4, 3, 64, 64)
    for _ in range(30):
        network(images)
    network.save(tmp_path / "net.safetensors", network.state_dict())
    torch.testing.assert_close(
        CentreNetwork.load(tmp_path / "net.safetensors")(images)[0], network.eval()(images)[0], atol=0.03, rtol=0
    )


def test_wrong_weights_are_an_error(tmp_path):
    torch.save({}, tmp_path / "pickle")
    for name, version in (("newer", 99), ("empty", 1)):
        header = {"kind": "centre detector", "format_version": version, "arguments": {}}
        save_file({}, tmp_path / name, {"uvkit": json.dumps(header)})
    causes = {
        "missing": "cannot be read",
        "pickle": "cannot be read",
        "newer": "upgrade uvkit",
        "empty": "does not fit",
    }
    for name, cause in (causes | {SHIPPED / "head.safetensors": "holds head model"}).items():
        with pytest.raises(WeightsError, match=cause):
            CentreNetwork.load(tmp_path / name)


def test_the_shipped_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 30e6


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("fit.json", b'{"format_version": 99}', "upgrade uvkit"),
        ("fit.json", b"[", "damaged"),
        ("face.glb", b"glTF", "damaged"),
    ],
)
def test_a_newer_or_damaged_result_is_refused(tmp_path, head, name, content, cause):
    head.save(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_mesh(tmp_path)


@pytest.mark.parametrize("without", ["face.glb", "face.obj"])
def test_a_result_stored_in_format_1_opens(tmp_path, without):
    stored = Path(__file__).with_name("result_format_1")
    mesh = read_mesh(shutil.copytree(stored, tmp_path / "head", ignore=shutil.ignore_patterns(without)))
    assert mesh.vertices[mesh.layout.triangles].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0.5]]]
    assert mesh.layout.uv[mesh.layout.uv_triangles].tolist() == [[[0, 0], [1, 0], [0, 0.75]]]
    assert mesh.texture[0, 0].tolist() == [200, 150, 125]
