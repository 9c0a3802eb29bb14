"""Completers: from a partial map to a whole one."""

from uvkit.completers.learned import ContextEncoderCompleter, GeneratorCompleter
from uvkit.completers.mirror import MirrorCompleter
from uvkit.completers.ostec import OSTeC

__all__ = ["ContextEncoderCompleter", "GeneratorCompleter", "MirrorCompleter", "OSTeC"]
