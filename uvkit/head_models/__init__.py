"""Head models."""

from uvkit.head_models.builtin import load_builtin
from uvkit.head_models.foreign import load_bfm, load_flame, load_ict

__all__ = ["load_bfm", "load_builtin", "load_flame", "load_ict"]
