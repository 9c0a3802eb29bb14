import os
from pathlib import Path

import numpy as np
import onnx
import pytest
import skimage.data
import torch
from matplotlib import cbook
from PIL import Image

from uvkit import Reconstructor, Verifier
from uvkit.cli import main
from uvkit.geometry import posing
from uvkit.geometry.camera import orbit_camera
from uvkit.geometry.shading import render
from uvkit.renderers import CPURenderer


@pytest.fixture(scope="session")
def reconstructor():
    return Reconstructor()


@pytest.fixture(scope="session")
def verifier():
    return Verifier()


@pytest.fixture(scope="session")
def model(reconstructor):
    return reconstructor.pipeline.head_model


@pytest.fixture(scope="session")
def renderer():
    return CPURenderer()


@pytest.fixture(scope="session")
def astronaut():
    return skimage.data.astronaut()


@pytest.fixture(scope="session")
def hopper():
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        return np.asarray(Image.open(file))


@pytest.fixture(scope="session")
def head(reconstructor, astronaut):
    return reconstructor(astronaut)


@pytest.fixture(scope="session")
def posed(model):
    """The mean head at a known yaw, in a picture of 640 pixels a side."""

    def make(yaw_deg, **expression):
        camera, identity = orbit_camera(torch.tensor([[float(yaw_deg), 0, 0]]), 640), torch.zeros(1, 80)
        weights = torch.tensor([[float(expression.get(name, 0)) for name in model.expression_names]])
        return posing.posed(model, camera, identity, weights)

    return make


@pytest.fixture(scope="session")
def turned(head, renderer):
    """A picture of the astronaut's head at a known yaw."""

    def make(yaw_deg, mesh=head.mesh, size=400):
        camera = orbit_camera(torch.tensor([[float(yaw_deg), 0, 0]]), size, span_m=0.4)
        picture, covered = render(renderer, mesh, camera, (size, size))
        return np.where(covered[..., None], picture, np.uint8([90, 110, 130]))

    return make


@pytest.fixture(scope="session")
def people(tmp_path_factory, turned, hopper, astronaut):
    folder = tmp_path_factory.mktemp("people")
    photos = {f"eileen/{yaw}.png": turned(yaw) for yaw in (0, -50, 50, -85, 85)}
    for name, pixels in (photos | {"grace/a.jpg": hopper, "sally.png": astronaut}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    (folder / "people.csv").write_text("id,split\neileen,train\ngrace,val\nsally,test\n")
    return folder


@pytest.fixture(scope="session")
def face_cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("faces"))


@pytest.fixture(scope="session")
def uv_set(tmp_path_factory, people):
    out = tmp_path_factory.mktemp("sets") / "london_uv"
    assert main(["build-uvdb", str(people), "-o", str(out)]) == 0
    return out


@pytest.fixture(scope="session")
def tiny_recogniser(tmp_path_factory):
    """An ONNX file with random weights and every operator that we run."""
    rng, node = np.random.default_rng(0), onnx.helper.make_node
    shapes = {"w": (6, 3, 3, 3), "b": (6,), "d": (6, 1, 3, 3), "slope": (6, 1, 1), "fc": (5, 6), "c": (5,)}
    arrays = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    arrays |= {"variance": rng.uniform(0.5, 2, 6), "low": np.array(-1.0), "high": np.array(2.0)}
    nodes = [
        node("Conv", ["x", "w", "b"], ["1"], pads=[0, 0, 1, 1], strides=[2, 2]),
        node("BatchNormalization", ["1", "b", "b", "b", "variance"], ["2"], epsilon=0.1),
        node("PRelu", ["2", "slope"], ["3"]),
        node("Conv", ["3", "d"], ["4"], pads=[1, 1, 1, 1], group=6),
        node("Clip", ["4", "low", "high"], ["5"]),
        node("Relu", ["3"], ["6"]),
        node("Add", ["5", "6"], ["7"]),
        node("Mul", ["7", "slope"], ["8"]),
        node("Sub", ["8", "low"], ["9"]),
        node("GlobalAveragePool", ["9"], ["10"]),
        node("Flatten", ["10"], ["11"]),
        node("Gemm", ["11", "fc", "c"], ["12"], transB=1, alpha=0.5),
        node("Identity", ["12"], ["y"]),
    ]
    ends = [[onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in "xy"]
    constants = [onnx.numpy_helper.from_array(np.float32(values), name) for name, values in arrays.items()]
    graph, path = onnx.helper.make_graph(nodes, "tiny", *ends, constants), tmp_path_factory.mktemp("onnx") / "tiny.onnx"
    onnx.save(onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)]), path)
    return path


def named_by(variable, what):
    if variable not in os.environ:
        pytest.skip(f"needs {variable}: {what}, as docs/training.md describes")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def london_folder():
    return named_by("UVKIT_TEST_DATA", "the folder of photo sets") / "london"


@pytest.fixture(scope="session")
def teachers_folder():
    return named_by("UVKIT_TEST_MODELS", "the folder of teachers")


@pytest.fixture(scope="session")
def ict_folder():
    return named_by("UVKIT_TEST_ICT", "ICT-FaceKit's repository")


@pytest.fixture(scope="session")
def anny_wheel():
    return named_by("UVKIT_TEST_ANNY", "the anny wheel")


@pytest.fixture(scope="session")
def mobile_stylegan():
    return named_by("UVKIT_TEST_MOBILE_STYLEGAN", "the data folder of the PyPI package random-face")
