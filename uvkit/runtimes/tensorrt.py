"""TensorRT 10 and 11, and TensorRT for RTX. The calls here are those that the three share."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from uvkit.errors import ConfigError, InputError, WeightsError

# The modules of each library: that of its front package, and that of its bindings alone.
LIBRARIES = {"tensorrt": ("tensorrt", "tensorrt_bindings"), "tensorrt_rtx": ("tensorrt_rtx", "tensorrt_rtx_bindings")}
_KEPT_SHAPES = 8

Shapes = Sequence[Sequence[int]]


@cache
def load(name: str | None = None) -> tuple[str, Any, Any]:
    """The named library, or the first that is installed: its name, its module and its one logger."""
    for library in [name] if name else LIBRARIES:
        for module in filter(find_spec, LIBRARIES.get(library, ())):
            try:
                trt = import_module(module)
            except (ImportError, OSError) as error:
                raise ConfigError(f"{module} is installed but does not load ({error})") from error
            if library == "tensorrt" and int(trt.__version__.split(".")[0]) < 10:
                raise ConfigError(f"TensorRT {trt.__version__} is too old; 10 or later is needed")
            return library, trt, trt.Logger(trt.Logger.ERROR)
    raise ConfigError(
        f"{name or 'TensorRT'} is not installed. In a clone of uvkit, "
        'pip install ".[tensorrt]" brings TensorRT for RTX; for other GPUs, pip install tensorrt'
    )


def platform(name: str | None, device: torch.device) -> dict[str, str | None]:
    """What an engine is bound to. One of TensorRT for RTX is finished on whichever GPU loads it."""
    library, trt, _ = load(name)
    if library == "tensorrt" and not torch.cuda.is_available():
        raise ConfigError("TensorRT needs a CUDA device, and torch finds none")
    gpu = torch.cuda.get_device_name(device) if library == "tensorrt" else None
    return {"library": library, "version": trt.__version__, "gpu": gpu}


def build(onnx: bytes, ranges: Sequence[Shapes]) -> bytes:
    """An engine for inputs that each have a least, a usual and a greatest shape. Its precision is the file's."""
    library, trt, logger = load()
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(onnx):
        raise ConfigError(
            f"{library} cannot read the network: {parser.get_error(0) if parser.num_errors else 'no cause'}"
        )
    config, profile = builder.create_builder_config(), builder.create_optimization_profile()
    for index, shapes in enumerate(ranges):
        profile.set_shape(network.get_input(index).name, *map(tuple, shapes))
    config.add_optimization_profile(profile)
    if (engine := builder.build_serialized_network(network, config)) is None:
        raise ConfigError(f"{library} could not build the engine; its own messages are above")
    return bytes(engine)


@dataclass(frozen=True)
class _Recording:
    """One CUDA graph, with the context and the device buffers that it is tied to."""

    graph: Any
    context: Any
    inputs: list[Tensor]
    outputs: list[Tensor]


class TensorRT:
    """An engine with float32 inputs and outputs, which stay on the device. Each shape is recorded once and replayed."""

    def __init__(self, path: Path, built_for: dict[str, str | None], device: torch.device) -> None:
        if device.type != "cuda":
            raise ConfigError(f"{path}: a TensorRT engine runs on a GPU; give --device cuda")
        if (here := platform(built_for["library"], device)) != built_for:
            there, now = (" ".join(filter(None, each.values())) for each in (built_for, here))
            raise WeightsError(f"{path}: was built for {there}, and this is {now}; run `uvkit deploy` again here")
        _, trt, logger = load(built_for["library"])
        self.path, self.device, self.lock = path, device, threading.Lock()
        with torch.cuda.device(device):
            self.runtime, self.stream = trt.Runtime(logger), torch.cuda.Stream()
            self.engine = self.runtime.deserialize_cuda_engine(path.read_bytes())
        if self.engine is None:
            raise WeightsError(f"{path}: is damaged, or cannot run on this GPU; run `uvkit deploy` again here")
        names = [self.engine.get_tensor_name(index) for index in range(self.engine.num_io_tensors)]
        self.inputs = [name for name in names if self.engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT]
        self.outputs = sorted(set(names) - set(self.inputs))
        self.most_batch = self.engine.get_tensor_profile_shape(self.inputs[0], 0)[2][0]
        self.recording = lru_cache(_KEPT_SHAPES)(self._record)

    def _record(self, *shapes: tuple[int, ...]) -> _Recording:
        if (context := self.engine.create_execution_context()) is None:
            raise ConfigError(f"{self.path}: the GPU has too little free memory for it")
        for name, shape in zip(self.inputs, shapes, strict=True):
            if not context.set_input_shape(name, shape):
                raise InputError(f"{self.path}: was not built for an input of {shape}")
        inputs, outputs = (
            [torch.zeros(tuple(context.get_tensor_shape(name)), device=self.device) for name in names]
            for names in (self.inputs, self.outputs)
        )
        for name, buffer in zip(self.inputs + self.outputs, inputs + outputs, strict=True):
            context.set_tensor_address(name, buffer.data_ptr())

        def enqueue() -> None:
            if not context.execute_async_v3(self.stream.cuda_stream):
                raise ConfigError(f"{self.path}: TensorRT failed to run it; its own messages are above")

        self.stream.wait_stream(torch.cuda.current_stream())
        enqueue()  # the first run at a shape sets things up, which cannot be recorded
        self.stream.synchronize()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=self.stream, capture_error_mode="thread_local"):
            enqueue()
        return _Recording(graph, context, inputs, outputs)

    def _replay(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        recording = self.recording(*(tuple(values.shape) for values in inputs))
        for buffer, values in zip(recording.inputs, inputs, strict=True):
            buffer.copy_(values)
        recording.graph.replay()
        return [buffer.clone() for buffer in recording.outputs]

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        with self.lock, torch.cuda.device(self.device):
            parts = [self._replay(part) for part in zip(*(x.split(self.most_batch) for x in inputs), strict=True)]
        return tuple(column[0] if len(parts) == 1 else torch.cat(column) for column in zip(*parts, strict=True))
