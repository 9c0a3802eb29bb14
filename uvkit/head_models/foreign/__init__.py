"""Head models from the user's own files."""

from uvkit.head_models.foreign.bfm import load_bfm
from uvkit.head_models.foreign.flame import load_flame
from uvkit.head_models.foreign.ict import load_ict

__all__ = ["load_bfm", "load_flame", "load_ict"]
