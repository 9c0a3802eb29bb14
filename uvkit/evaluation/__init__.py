"""Metrics."""

from uvkit.evaluation.mean import MeanMetric

__all__ = ["MeanMetric"]
