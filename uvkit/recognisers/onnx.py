"""A face recogniser from an ONNX file."""

from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from uvkit.errors import WeightsError
from uvkit.interfaces import Recogniser
from uvkit.registry import RECOGNISERS
from uvkit.runtimes.onnx_graph import OnnxGraph
from uvkit.runtimes.onnx_runtime import OnnxRuntime


@RECOGNISERS.register_module(name="onnx")
class OnnxRecogniser(Recogniser):
    """A frozen ONNX file whose first output is the embedding. The defaults are ArcFace's.

    The file takes RGB faces of `size`² in `value_range`. ONNX Runtime runs it, and torch where gradients are needed.
    """

    def __init__(
        self,
        weights: str | Path,
        size: int = 112,
        value_range: tuple[float, float] = (-1, 1),
        box: dict[str, float] | None = None,
    ) -> None:
        super().__init__(size, box)
        self.path, self.value_range, self.runtime = Path(weights), value_range, OnnxRuntime(Path(weights))
        self.graph = cache(lambda device: OnnxGraph(self.path).to(device))
        batch, channels, *sides = self.runtime.inputs[0].shape or [None, 3]
        if len(self.runtime.inputs) != 1 or channels != 3:
            raise WeightsError(f"{weights}: does not take one batch of RGB pictures (B, 3, H, W)")
        self.one_by_one, self.other_size = batch == 1, any(isinstance(side, int) and side != size for side in sides)

    def scaled(self, faces: Tensor) -> Tensor:
        low, high = self.value_range
        return low + (high - low) * faces

    def forward(self, faces: Tensor) -> Tensor:
        if faces.requires_grad or self.other_size:
            try:
                found = self.graph(faces.device)(self.scaled(faces))
            except RuntimeError as error:
                raise WeightsError(f"{self.path}: does not take faces of {self.size}²; set its size") from error
        else:
            batches = self.scaled(faces).float().split(1 if self.one_by_one else len(faces))
            found = torch.cat([self.runtime(batch)[0] for batch in batches]).to(faces.device)
        return normalize(found.flatten(1).float())
