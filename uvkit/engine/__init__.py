"""Training and testing under the mmengine Runner."""

from uvkit.engine.runner import test, train

__all__ = ["test", "train"]
