"""Training the dense landmark network."""

from typing import Any

import torch
from torch import Tensor, nn

from uvkit.labelling.dense import dense_vertices
from uvkit.landmarkers.dense.network import STRIDE, DenseNetwork, Prediction
from uvkit.models.supervised import SupervisedModel
from uvkit.registry import HEAD_MODELS, LOSSES, MODELS


@MODELS.register_module(name="landmarker")
class LandmarkerModel(SupervisedModel):
    def __init__(
        self,
        head_model: dict[str, Any],
        points: int,
        network: dict[str, Any],
        landmark_loss: dict[str, Any],
        gap_loss: dict[str, Any],
        mask_loss: dict[str, Any],
        start: str | None = "imagenet",
    ) -> None:
        head = HEAD_MODELS.build(head_model)
        super().__init__(DenseNetwork(dense_vertices(head, points).tolist(), head.layout.id, **network), start)
        self.landmark_loss, self.gap_loss, self.mask_loss = map(LOSSES.build, (landmark_loss, gap_loss, mask_loss))

    def losses(self, outputs: Prediction, labels: dict[str, Tensor]) -> dict[str, Tensor]:
        return {
            **self.landmark_loss(
                outputs.points, outputs.miss_px, outputs.attention, STRIDE, labels["points"], labels["point_weight"]
            ),
            **self.gap_loss(outputs.points, labels["points"], labels["point_weight"]),
            **self.mask_loss(outputs.masks, labels["masks"], labels["mask_weight"]),
            "presence_loss": nn.functional.binary_cross_entropy_with_logits(outputs.presence, labels["present"]),
        }

    def measures(self, outputs: Prediction, labels: dict[str, Tensor]) -> dict[str, Tensor]:
        error_mm = (outputs.points - labels["points"]).norm(dim=2) * labels["mm_per_px"][:, None]
        agrees = outputs.masks.argmax(1) == labels["masks"].argmax(1)
        return {
            "seen_point_error_mm": error_mm[labels["point_weight"] >= 1],
            "mask_accuracy": agrees[labels["mask_weight"] > 0.5].float(),
            "presence_accuracy": torch.eq(outputs.presence > 0, labels["present"] > 0).float(),
        }
