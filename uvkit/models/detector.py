"""Training the centre detector."""

from typing import Any

from torch import Tensor, nn

from uvkit.detectors.centre import CentreNetwork
from uvkit.models.supervised import SupervisedModel
from uvkit.registry import LOSSES, MODELS


@MODELS.register_module(name="detector")
class DetectorModel(SupervisedModel):
    def __init__(self, network: dict[str, Any], loss: dict[str, Any], start: str | None = "imagenet") -> None:
        super().__init__(CentreNetwork(**network), start)
        self.loss = LOSSES.build(loss)

    def losses(self, outputs: tuple[Tensor, Tensor], labels: dict[str, Tensor]) -> dict[str, Tensor]:
        return self.loss(*outputs, labels["scores"], labels["boxes"])

    def measures(self, outputs: tuple[Tensor, Tensor], labels: dict[str, Tensor]) -> dict[str, Tensor]:
        fired, target = (outputs[0].sigmoid() > 0.3).float(), labels["scores"]
        near_face = nn.functional.max_pool2d((target != 0).float(), 3, 1, 1)
        return {
            "recall": nn.functional.max_pool2d(fired, 3, 1, 1)[target == 1],
            "false_alarm_rate": (fired * (1 - near_face)).amax((1, 2)),
        }
