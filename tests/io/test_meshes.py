import io
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygltflib
import pytest
import trimesh
from PIL import Image

from uvkit.io.glb import decode_glb, encode_glb
from uvkit.io.obj import decode_obj, encode_obj
from uvkit.structures import Rig, UVLayout

VALIDATE = """require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
    .then(report => console.log(JSON.stringify(report.issues)))"""


@pytest.fixture(scope="module")
def folder(head, tmp_path_factory):
    first = tmp_path_factory.mktemp("meshes") / "first"
    head.save_folder(first, ["glb", "obj"])
    return first.rename(first.with_name("moved é 頭"))


@pytest.mark.parametrize("lit", [False, True])
def test_the_khronos_validator_finds_nothing(head, lit, tmp_path):
    probe = ["node", "-e", "require('gltf-validator')"]
    if not shutil.which("node") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs node and the npm package gltf-validator on NODE_PATH")
    replace(head, lit=lit).save(tmp_path / "face.glb")
    issues = json.loads(subprocess.check_output(["node", "-e", VALIDATE, tmp_path / "face.glb"]))
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues["messages"]


def test_the_glb_is_the_neutral_head_with_named_morphs_and_one_unlit_material(folder, head):
    document = pygltflib.GLTF2().load(folder / "face.glb")
    assert document.meshes[0].extras["targetNames"] == list(head.rig.names)
    np.testing.assert_array_equal(document.meshes[0].weights, head.rig.weights)
    assert [list(material.extensions) for material in document.materials] == [["KHR_materials_unlit"]]
    mesh = trimesh.load_mesh(folder / "face.glb", process=False)
    np.testing.assert_array_equal(mesh.triangles, head.rig.neutral[head.mesh.layout.triangles])
    np.testing.assert_array_equal(mesh.visual.material.baseColorTexture, head.texture)


@pytest.mark.parametrize("name", ["face.glb", "face.obj"])
def test_a_peer_library_reads_the_same_uvs(folder, head, name):
    mesh, layout = trimesh.load_mesh(folder / name, process=False), head.mesh.layout
    np.testing.assert_allclose(mesh.visual.uv[mesh.faces], layout.uv[layout.uv_triangles], atol=1e-6)


@pytest.mark.parametrize("name", ["face.glb", "face.obj"])
def test_blender_opens_the_posed_head_with_its_texture(folder, head, name, tmp_path):
    if not shutil.which("blender"):
        pytest.skip("needs Blender")
    script = Path(__file__).with_name("open_in_blender.py")
    command = ["blender", "-b", "--factory-startup", "--python-exit-code", "1", "-P", script]
    subprocess.run([*command, "--", folder / name, tmp_path / "seen.json"], check=True, capture_output=True)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["images"] == [[1024, 1024]]
    assert seen["shape_keys"] == (["Basis", *head.rig.names] if name == "face.glb" else [])
    # Blender's Z is up, and its front view looks along +Y.
    upright = head.mesh.vertices[head.mesh.layout.triangles].reshape(-1, 3)[:, [0, 2, 1]] * [1, -1, 1]
    np.testing.assert_allclose(seen["corners"], upright, atol=1e-5)
    np.testing.assert_allclose(seen["uv"], head.mesh.layout.uv[head.mesh.layout.uv_triangles.ravel()], atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_any_mesh_survives_a_round_trip(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(3, 40))
    triangles = rng.integers(count, size=(int(rng.integers(1, 50)), 3))
    layout = UVLayout("any", triangles, rng.random((triangles.size, 2)), np.arange(triangles.size).reshape(-1, 3))
    offsets = rng.normal(size=(3, count, 3)) * (rng.random((3, count, 1)) < [[[0]], [[0.3]], [[1]]])
    rig = Rig(rng.normal(size=(count, 3)), offsets, rng.random(3), ("a", 'b"', "é"))
    posed = rig.neutral + np.tensordot(rig.weights, offsets, 1)
    Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "PNG")
    for read, vertices in (
        decode_glb(encode_glb(layout, rig, png.getvalue())),
        decode_obj(encode_obj(layout, posed, "m")),
    ):
        assert read.id == "any"
        np.testing.assert_allclose(vertices[read.triangles], posed[triangles], atol=1e-5)
        np.testing.assert_allclose(read.uv[read.uv_triangles], layout.uv[layout.uv_triangles], atol=1e-6)
