"""Head models."""

from uvkit.head_models.builtin import load_builtin

__all__ = ["load_builtin"]
