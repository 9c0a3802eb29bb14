"""What programs and the command line call."""

from uvkit.apis.reconstructor import Head, Reconstructor
from uvkit.apis.render import render_result
from uvkit.apis.verifier import Verifier

__all__ = ["Head", "Reconstructor", "Verifier", "render_result"]
