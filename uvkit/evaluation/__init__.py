"""Metrics."""

from uvkit.evaluation.completion import CompletionMetric
from uvkit.evaluation.mean import MeanMetric

__all__ = ["CompletionMetric", "MeanMetric"]
