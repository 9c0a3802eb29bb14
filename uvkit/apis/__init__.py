"""What programs and the command line call."""

from uvkit.apis.reconstructor import Head, Reconstructor
from uvkit.apis.render import render_result

__all__ = ["Head", "Reconstructor", "render_result"]
