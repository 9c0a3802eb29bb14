"""The mean of whatever a model measures."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.evaluator import BaseMetric

from uvkit.registry import METRICS


@METRICS.register_module(name="mean")
class MeanMetric(BaseMetric):
    default_prefix = "mean"

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results.extend(data_samples)

    def compute_metrics(self, results: list) -> dict[str, float]:
        return {name: torch.cat([result[name] for result in results]).mean().item() for name in results[0]}
