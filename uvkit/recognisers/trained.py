"""Recognisers that uvkit trains, and their weights."""

from abc import abstractmethod
from pathlib import Path

from torch import Tensor
from torch.nn.functional import normalize

from uvkit.errors import WeightsError
from uvkit.interfaces import Recogniser
from uvkit.io.entries import read_entry
from uvkit.io.weights import SHIPPED
from uvkit.networks.stored import for_inference
from uvkit.registry import RECOGNISERS


class TrainableRecogniser(Recogniser):
    def __init__(self, size: int, dimension: int, box: dict[str, float] | None = None) -> None:
        super().__init__(size, box)
        self.dimension = dimension

    @abstractmethod
    def features(self, faces: Tensor) -> Tensor:
        """The embeddings (B, `dimension`) at their own length, which the losses need."""

    def forward(self, faces: Tensor) -> Tensor:
        return normalize(self.features(faces).float())


@RECOGNISERS.register_module(name="trained")
def load_trained(weights: str | Path = SHIPPED / "recogniser.safetensors") -> Recogniser:
    """The shipped recogniser, or any that `uvkit train` wrote."""
    if Path(weights).suffix.lower() == ".onnx":
        raise WeightsError(f"{weights}: is an ONNX file, so the recogniser's type must be 'onnx'")
    return for_inference(read_entry(Path(weights), RECOGNISERS))
