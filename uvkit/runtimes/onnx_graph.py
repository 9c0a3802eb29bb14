"""An ONNX graph run by torch, so that gradients pass through it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from uvkit.errors import WeightsError
from uvkit.plugins import require


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    top, left, bottom, right = given.get("pads", (0, 0, 0, 0))
    if (top, left) != (bottom, right):
        x, top, left = functional.pad(x, (left, right, top, bottom)), 0, 0
    strides, dilations = given.get("strides", 1), given.get("dilations", 1)
    return functional.conv2d(x, weight, bias, strides, (top, left), dilations, given.get("group", 1))


def _gemm(x: Tensor, weight: Tensor, bias: Tensor | float = 0.0, **given: Any) -> Tensor:
    product = (x.T if given.get("transA") else x) @ (weight.T if given.get("transB") else weight)
    return given.get("alpha", 1.0) * product + given.get("beta", 1.0) * bias


def _batch_norm(x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, **given: Any) -> Tensor:
    return functional.batch_norm(x, mean, variance, scale, bias, eps=given.get("epsilon", 1e-5))


def _clip(x: Tensor, low: Any = None, high: Any = None, **given: Any) -> Tensor:
    low, high = (
        given.get("min", -torch.inf) if low is None else low,
        given.get("max", torch.inf) if high is None else high,
    )
    return functional.hardtanh(x, float(low), float(high))


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "BatchNormalization": _batch_norm,
    "Clip": _clip,
    "Conv": _conv,
    "Dropout": lambda x, *_, **__: x,
    "Flatten": lambda x, axis=1: x.reshape(x.shape[:axis].numel(), -1),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "Identity": lambda x: x,
    "Mul": torch.mul,
    "PRelu": lambda x, slope: torch.where(x < 0, slope * x, x),
    "Relu": torch.relu,
    "Reshape": lambda x, shape, **_: x.reshape(len(x), *shape.tolist()[1:]),
    "Sub": torch.sub,
}


class OnnxGraph(nn.Module):
    """The frozen convolutional part of a file that leads to its first output."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        onnx = require("onnx", "deploy")
        graph = onnx.load_from_string(path.read_bytes()).graph
        self.output = graph.output[0].name
        needed, self.steps = {self.output}, list[tuple[str, list[str], dict[str, Any], str]]()
        for node in reversed(graph.node):
            if node.output[0] in needed:
                given = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
                if node.op_type not in _OPERATORS or given.pop("auto_pad", b"NOTSET") != b"NOTSET":
                    raise WeightsError(f"{path}: gradients cannot pass through its {node.op_type} operator")
                self.steps.insert(0, (node.op_type, list(node.input), given, node.output[0]))
                needed.update(node.input)
        self.constants = [constant.name for constant in graph.initializer if constant.name in needed]
        self.input = next(value.name for value in graph.input if value.name not in self.constants)
        for i, constant in enumerate(constant for constant in graph.initializer if constant.name in needed):
            self.register_buffer(f"constant_{i}", torch.tensor(onnx.numpy_helper.to_array(constant)), persistent=False)

    def forward(self, x: Tensor, watch: Callable[[str, list[Any]], None] | None = None) -> Tensor:
        """`watch` is shown each operator with its inputs."""
        values = dict(zip(self.constants, self.buffers(), strict=True))
        values[self.input] = x.contiguous(memory_format=torch.channels_last)
        for operator, names, given, output in self.steps:
            inputs = [values[name] if name else None for name in names]
            values[output] = _OPERATORS[operator](*inputs, **given)
            if watch:
                watch(operator, inputs)
        return values[self.output]
