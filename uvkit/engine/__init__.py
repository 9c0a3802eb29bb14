"""Training and testing under the mmengine Runner."""

from uvkit.engine.muon import ConvMuon
from uvkit.engine.runner import test, train

__all__ = ["ConvMuon", "test", "train"]
