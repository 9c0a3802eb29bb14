"""Completers: from a partial map to a whole one."""

from uvkit.completers.learned import ContextEncoderCompleter, GeneratorCompleter
from uvkit.completers.mirror import MirrorCompleter

__all__ = ["ContextEncoderCompleter", "GeneratorCompleter", "MirrorCompleter"]
