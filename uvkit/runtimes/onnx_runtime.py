"""ONNX Runtime."""

import os
import threading
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from uvkit.errors import ConfigError, WeightsError
from uvkit.plugins import require


class OnnxRuntime:
    """An ONNX file on the CPU, or on a CUDA device with the `onnxruntime-gpu` package."""

    def __init__(self, path: Path, device: torch.device | str = "cpu") -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        self.library, self.path, self.device = require("onnxruntime", "deploy"), path, torch.device(device)
        self.provider = f"{self.device.type.upper()}ExecutionProvider"
        if self.provider not in self.library.get_available_providers():
            raise ConfigError(f"{path}: this onnxruntime cannot run on {device}; for CUDA, install onnxruntime-gpu")
        self.sessions, self.lock = dict[int, Any](), threading.Lock()
        self.inputs = self.session(1).get_inputs()

    def session(self, threads: int) -> Any:
        """A session's pool of threads is fixed, so there is one for each number that torch is set to."""
        with self.lock:
            if threads not in self.sessions:
                options = self.library.SessionOptions()
                options.intra_op_num_threads, options.log_severity_level = threads, 4
                options.add_session_config_entry("session.intra_op.allow_spinning", "0")
                given = {} if self.device.type == "cpu" else {"device_id": self.device.index or 0}
                try:
                    session = self.library.InferenceSession(self.path.read_bytes(), options, [(self.provider, given)])
                except Exception as error:  # its errors share no base class
                    cause = getattr(error, "strerror", None) or " ".join(str(error).split())[-160:]
                    raise WeightsError(f"{self.path}: cannot be read as an ONNX file ({cause})") from error
                if self.provider not in session.get_providers():
                    raise ConfigError(f"{self.path}: onnxruntime could not start on {self.device}")
                session.disable_fallback()
                self.sessions[threads] = session
            return self.sessions[threads]

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        feed = {
            slot.name: value.contiguous().numpy(force=True) for slot, value in zip(self.inputs, inputs, strict=True)
        }
        return tuple(map(torch.from_numpy, self.session(torch.get_num_threads()).run(None, feed)))
