"""Networks that complete the face window."""

from uvkit.generators.context_encoder import ContextEncoder
from uvkit.generators.folded import FoldedUNet
from uvkit.generators.gated import GatedUNet
from uvkit.generators.unet import UNet

__all__ = ["ContextEncoder", "FoldedUNet", "GatedUNet", "UNet"]
