import hashlib
import json
import shutil
import subprocess
import sys
from contextlib import nullcontext
from ctypes import c_float
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio as psnr

from uvkit import Reconstructor, Verifier
from uvkit.apis.jobs import Job
from uvkit.cli import main
from uvkit.deploy import deploy, folder
from uvkit.errors import ConfigError, WeightsError
from uvkit.geometry import window
from uvkit.runtimes import tensorrt

ROOT = Path(__file__).parents[2]
UVGAN = "configs/uvgan/uvgan_default.py"


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    out = tmp_path_factory.mktemp("generator")
    done = subprocess.run(
        [sys.executable, ROOT / "tools/deploy.py", UVGAN, "--backend", "onnx", "-o", out], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return out


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """All four in fp16, parsed and built by the real TensorRT for RTX where that is installed."""
    out = tmp_path_factory.mktemp("everything")
    pytest.importorskip("tensorrt_rtx_bindings")
    assert main(["deploy", "configs/pipelines/default.py", "--backend", "tensorrt", "-o", str(out)]) == 0
    return out


def as_onnx(engines, out):
    """The same folder, with the ONNX files in the engines' place."""
    manifest = json.loads((shutil.copytree(engines, out) / "manifest.json").read_text())
    for name, entry in manifest["networks"].items():
        sha256 = hashlib.sha256((out / f"{name}.onnx").read_bytes()).hexdigest()
        entry.update(backend="onnx", file=f"{name}.onnx", built_for=None, sha256=sha256)
    (out / "manifest.json").write_text(json.dumps(manifest))
    return out


def test_the_generator_is_one_file_that_takes_any_batch(generator, reconstructor):
    assert sorted(path.name for path in generator.iterdir()) == ["generator.onnx", "manifest.json"]
    assert str(ROOT).encode() not in (generator / "generator.onnx").read_bytes()
    onnx.checker.check_model(generator / "generator.onnx")
    session = onnxruntime.InferenceSession(generator / "generator.onnx")
    partial, noise = (
        torch.rand(10, 4, 256, 256, generator=torch.Generator().manual_seed(0)),
        window.noise(10, 0).contiguous(),
    )
    expected = reconstructor.pipeline.completer.generator(partial, noise)
    for count in (1, 2, 3, 10):
        (found,) = session.run(None, {"partial": partial[:count].numpy(), "noise": noise[:count].numpy()})
        np.testing.assert_allclose(found, expected[:count], atol=1e-4)


def test_it_stands_in_by_option_and_by_config(generator, astronaut, head, tmp_path):
    (config := tmp_path / "engine.py").write_text(
        f"_base_ = 'uvkit::pipelines/default.py'\nengine = {str(generator)!r}"
    )
    for reconstructor in (Reconstructor(engine=generator), Reconstructor(config)):
        for parameter in reconstructor.pipeline.completer.generator.parameters():
            parameter.fill_(torch.nan)  # so only the engine can give a face
        assert np.abs(np.int32(reconstructor(astronaut).texture) - head.texture).mean() < 0.01


@pytest.mark.parametrize("deployed", [False, True])
def test_photos_give_the_same_alone_and_in_jobs_of_any_size(generator, deployed, astronaut, hopper, tmp_path):
    paths = [tmp_path / f"{i}.png" for i in range(10)]
    for i, path in enumerate(paths):
        Image.fromarray((astronaut, hopper)[i % 2][i:400]).save(path)
    options = {"engine": generator if deployed else None, "texture_size": 128}

    def glbs(photos, out):
        return [(outcome.folders[0] / "face.glb").read_bytes() for outcome in Job(options, photos, tmp_path / out)]

    together = glbs(paths, "all")
    for first, last in ((8, 9), (0, 2), (2, 5)):
        assert glbs(paths[first:last], f"from {first}") == together[first:last]


def test_it_never_stands_in_for_something_else(generator, tmp_path):
    with pytest.raises(ConfigError, match="other weights"):
        Reconstructor(engine=generator, completer="context_encoder")
    with pytest.raises(ConfigError, match="no network that this pipeline runs"):
        Reconstructor(engine=generator, completer="mirror")
    with pytest.raises(WeightsError, match="uvkit deploy"):
        Reconstructor(engine=tmp_path)
    (shutil.copytree(generator, tmp_path / "cut") / "generator.onnx").write_bytes(b"x")
    with pytest.raises(WeightsError, match="not the file that was checked"):
        Reconstructor(engine=tmp_path / "cut")
    with pytest.raises(WeightsError, match="no shipped weights fit"):
        deploy(Path("configs/uvgan/uvgan_wilduv.py"), tmp_path / "none")


def test_an_export_that_disagrees_is_not_written(generator, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "to_onnx", lambda *_: (generator / "generator.onnx").read_bytes())
    with pytest.raises(ConfigError, match="Nothing was written"):
        deploy(Path("configs/context_encoder/context_encoder_default.py"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_tensorrt_builds_all_four_and_fp16_is_within_40_db(everything):
    networks = json.loads((everything / "manifest.json").read_text())["networks"]
    assert list(networks) == ["detector", "landmarker", "generator", "recogniser"]
    for name, entry in networks.items():
        weights = onnx.load(everything / f"{name}.onnx").graph.initializer
        assert any(weight.data_type == onnx.TensorProto.FLOAT16 for weight in weights)
        assert (everything / entry["file"]).stat().st_size > 300_000
        assert 40 < entry["agreement_db"]["torch in fp16"] < 100
    with pytest.raises(ConfigError, match="runs on a GPU"):
        Reconstructor(engine=everything)


def test_the_whole_pipeline_runs_on_its_fp16_files(everything, tmp_path, astronaut, hopper, head, verifier):
    engines = as_onnx(everything, tmp_path / "onnx")
    ours = Reconstructor(engine=engines)(astronaut)
    assert (ours.fit.landmarks_68 - head.fit.landmarks_68).abs().max() < 0.5
    assert psnr(head.texture, ours.texture) > 38
    assert Verifier(engine=engines)(astronaut, hopper).score == pytest.approx(
        verifier(astronaut, hopper).score, abs=0.02
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_engines_give_the_same_head(everything, astronaut, head):
    assert psnr(head.texture, Reconstructor(engine=everything, device="cuda")(astronaut).texture) > 35


class FakeEngine:
    """TensorRT's engine and context for y = 2x with batches of up to 2, on raw addresses."""

    num_io_tensors = 2

    def __init__(self):
        self.addresses, self.shape = {}, None

    get_tensor_name = staticmethod("xy".__getitem__)
    get_tensor_mode = staticmethod(lambda name: name == "x")
    get_tensor_profile_shape = staticmethod(lambda *_: [(1, 3), (1, 3), (2, 3)])
    create_execution_context = classmethod(lambda cls: cls())

    def set_input_shape(self, _, shape):
        self.shape = shape
        return shape[1] == 3

    def get_tensor_shape(self, _):
        return self.shape

    def set_tensor_address(self, name, address):
        self.addresses[name] = np.ctypeslib.as_array((c_float * int(np.prod(self.shape))).from_address(address))

    def execute_async_v3(self, _):
        FakeEngine.last = lambda: np.multiply(self.addresses["x"], 2, out=self.addresses["y"])
        return True


def test_the_runtime_splits_batches_keeps_results_and_refuses_another_gpu(monkeypatch, tmp_path):
    """Our side of the calls, against a mock of TensorRT and of CUDA."""
    library = SimpleNamespace(
        __version__="11.0",
        TensorIOMode=SimpleNamespace(INPUT=True),
        Runtime=lambda _: SimpleNamespace(deserialize_cuda_engine=lambda _: FakeEngine()),
    )
    stream = SimpleNamespace(cuda_stream=0, wait_stream=id, synchronize=int)
    cuda = SimpleNamespace(
        is_available=lambda: True,
        get_device_name=lambda _: "this GPU",
        device=nullcontext,
        Stream=lambda: stream,
        current_stream=int,
        CUDAGraph=lambda: SimpleNamespace(replay=FakeEngine.last),
        graph=lambda *_, **__: nullcontext(),
    )
    monkeypatch.setattr(tensorrt, "load", lambda _: ("tensorrt", library, None))
    monkeypatch.setattr(
        tensorrt, "torch", SimpleNamespace(cuda=cuda, cat=torch.cat, zeros=lambda s, device: torch.zeros(s))
    )
    (path := tmp_path / "x.engine").touch()
    built_for = {"library": "tensorrt", "version": "11.0", "gpu": "this GPU"}
    run, x = tensorrt.TensorRT(path, built_for, torch.device("cuda")), torch.arange(15.0).view(5, 3)
    (first,), (second,) = run(x), run(-x[:2])
    assert (first.tolist(), second.tolist()) == ((2 * x).tolist(), (-2 * x[:2]).tolist())
    for change in ({"gpu": "another"}, {"version": "10.3"}):
        with pytest.raises(WeightsError, match="deploy` again here"):
            tensorrt.TensorRT(path, built_for | change, torch.device("cuda"))


def test_a_missing_library_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(tensorrt, "find_spec", lambda _: None)
    monkeypatch.setattr(tensorrt, "load", tensorrt.load.__wrapped__)
    with pytest.raises(ConfigError, match="is not installed"):
        deploy(Path(UVGAN), tmp_path, backend="tensorrt")
