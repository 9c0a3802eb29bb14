import numpy as np
import onnxruntime
import pytest
import torch

from uvkit.errors import WeightsError
from uvkit.recognisers import OnnxRecogniser


def assert_agrees_with_onnx_runtime(path, size):
    faces = torch.rand(2, 3, size, size, generator=torch.Generator().manual_seed(0), requires_grad=True)
    session = onnxruntime.InferenceSession(path)
    theirs = session.run(None, {session.get_inputs()[0].name: faces.detach().numpy()})[0]
    ours = OnnxRecogniser(path, size, (0, 1))(faces)
    for found in (ours.detach(), OnnxRecogniser(path, size, (0, 1))(faces.detach())):
        np.testing.assert_allclose(found, theirs / np.linalg.norm(theirs, axis=1, keepdims=True), atol=1e-4)
    assert torch.autograd.grad(ours.sum(), faces)[0].abs().max() > 0


def test_every_operator_agrees_with_onnx_runtime(tiny_recogniser):
    assert_agrees_with_onnx_runtime(tiny_recogniser, 16)


def test_the_teacher_agrees_with_onnx_runtime(teachers_folder):
    assert_agrees_with_onnx_runtime(teachers_folder / "hse-mobilenet/hse_mobilenet.onnx", 224)


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_missing_or_damaged_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "net.onnx").write_bytes(content)
    with pytest.raises(WeightsError, match=r"net\.onnx: cannot be read"):
        OnnxRecogniser(tmp_path / "net.onnx")
