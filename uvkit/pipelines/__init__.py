"""The stages, chained."""

from uvkit.pipelines.reconstruction import ReconstructionPipeline
from uvkit.pipelines.unwrap import Unwrapper

__all__ = ["ReconstructionPipeline", "Unwrapper"]
