"""The training-free completer."""

from uvkit.completers.mirror.completer import MirrorCompleter

__all__ = ["MirrorCompleter"]
