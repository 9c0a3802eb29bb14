"""Completers: from the texels that a photo shows to the whole atlas."""

from uvkit.completers.mirror import MirrorCompleter

__all__ = ["MirrorCompleter"]
