"""Metrics."""

from uvkit.evaluation.completion import CompletionMetric
from uvkit.evaluation.fit import NMEMetric, PoseMetric, ShapeMetric
from uvkit.evaluation.mean import MeanMetric
from uvkit.evaluation.recognition import RecognitionMetric

__all__ = ["CompletionMetric", "MeanMetric", "NMEMetric", "PoseMetric", "RecognitionMetric", "ShapeMetric"]
