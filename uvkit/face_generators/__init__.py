"""Networks that draw a face from a latent: OSTeC's priors."""

from uvkit.face_generators.compact import CompactGenerator
from uvkit.face_generators.mobile_stylegan import MobileStyleGAN
from uvkit.face_generators.stylegan2 import StyleGAN2

__all__ = ["CompactGenerator", "MobileStyleGAN", "StyleGAN2"]
