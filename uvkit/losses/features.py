"""What a recogniser sees on the way to an embedding, for perceptual losses."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, nn

from uvkit.errors import ConfigError


class FeatureTaps:
    """The outputs of some of a recogniser's `layers`, counted from 1."""

    def __init__(self, recogniser: nn.Module, layers: Sequence[int]) -> None:
        stack = getattr(recogniser, "layers", ())
        if not all(0 < number <= len(stack) for number in layers):
            raise ConfigError(f"the recogniser has {len(stack)} layers with features; set `layers` to some or none")
        self.layers = [stack[number - 1] for number in layers]

    def __call__(self, run: Callable[..., Tensor], *arguments: Any) -> tuple[Tensor, list[Tensor]]:
        """What a function that runs the recogniser returns, and the features (B, C, H, W)."""
        found: list[Tensor] = []
        hooks = [layer.register_forward_hook(lambda _, __, maps: found.append(maps)) for layer in self.layers]
        try:
            return run(*arguments), found
        finally:
            for hook in hooks:
                hook.remove()


def feature_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """At each place (B, 1, H, W), the squared distance between features (B, C, H, W) brought to unit length."""
    pairs = (ours, ours), (theirs, theirs), (ours, theirs)
    our_square, their_square, product = ((first * second).sum(1, True) + 1e-6 for first, second in pairs)
    return 2 - 2 * product * (our_square * their_square).rsqrt()
