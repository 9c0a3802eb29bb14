"""What the models that learn from labelled pictures share."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import torch
from mmengine.model import BaseModel
from torch import Tensor

from uvkit.networks.mobilenet import MobileNetV3
from uvkit.networks.stored import StoredNetwork, as_images


class SupervisedModel(BaseModel):
    """`start` is "imagenet" for the backbone's ImageNet weights, a weights file of this network, or None for noise."""

    def __init__(self, network: StoredNetwork, start: str | None) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.start = start

    def init_weights(self) -> None:
        if self.start == "imagenet":
            next(module for module in self.network.modules() if isinstance(module, MobileNetV3)).load_imagenet()
        elif self.start:
            self.restore(Path(self.start))

    def restore(self, path: Path) -> None:
        self.network.restore(path)

    def publish(self, path: Path, state: dict[str, Tensor], **metadata: Any) -> None:
        self.network.save(path, {name: state[f"network.{name}"] for name in self.network.state_dict()}, **metadata)

    def forward(self, picture: Tensor, mode: str = "tensor", **labels: Tensor) -> Any:  # type: ignore[override]
        outputs = self.network(as_images(picture))
        if mode == "loss":
            return self.losses(outputs, labels)
        return [self.measures(outputs, labels)] if mode == "predict" else outputs

    @abstractmethod
    def losses(self, outputs: Any, labels: dict[str, Tensor]) -> dict[str, Tensor]: ...

    @abstractmethod
    def measures(self, outputs: Any, labels: dict[str, Tensor]) -> dict[str, Tensor]:
        """By name, any number of values for the `mean` metric to average."""
