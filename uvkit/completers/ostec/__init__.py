"""OSTeC (Gecer et al. 2021): completion by projecting views of the head into a face generator."""

from uvkit.completers.ostec.completer import OSTeC
from uvkit.completers.ostec.projection import Projector

__all__ = ["OSTeC", "Projector"]
