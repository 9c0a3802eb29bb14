"""Networks that tell completed maps from real ones."""

from uvkit.discriminators.patch import PatchDiscriminator
from uvkit.discriminators.whole import WholeDiscriminator

__all__ = ["PatchDiscriminator", "WholeDiscriminator"]
