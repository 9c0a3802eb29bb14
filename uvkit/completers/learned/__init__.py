"""The completers that run a generator."""

from uvkit.completers.learned.completer import ContextEncoderCompleter, GeneratorCompleter

__all__ = ["ContextEncoderCompleter", "GeneratorCompleter"]
