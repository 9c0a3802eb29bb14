"""What a recogniser sees on the way to an embedding, for perceptual losses."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from torch import Tensor, nn

from uvkit.errors import ConfigError

_found: ContextVar[list[Tensor] | None] = ContextVar("features", default=None)  # as threads share a recogniser


def _keep(_: nn.Module, __: Any, maps: Tensor) -> None:
    if (found := _found.get()) is not None:
        found.append(maps)


class FeatureTaps:
    """The outputs of some of a recogniser's `layers`, counted from 1."""

    def __init__(self, recogniser: nn.Module, layers: Sequence[int]) -> None:
        stack = getattr(recogniser, "layers", ())
        if not all(0 < number <= len(stack) for number in layers):
            raise ConfigError(f"the recogniser has {len(stack)} layers with features; set `layers` to some or none")
        for number in layers:
            stack[number - 1].register_forward_hook(_keep)

    def __call__(self, run: Callable[..., Tensor], *arguments: Any) -> tuple[Tensor, list[Tensor]]:
        """What a function that runs the recogniser returns, and the features (B, C, H, W)."""
        found: list[Tensor] = []
        token = _found.set(found)
        try:
            return run(*arguments), found
        finally:
            _found.reset(token)


def feature_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """At each place (B, 1, H, W), the squared distance between features (B, C, H, W) brought to unit length."""
    pairs = (ours, ours), (theirs, theirs), (ours, theirs)
    our_square, their_square, product = ((first * second).sum(1, True) + 1e-6 for first, second in pairs)
    return 2 - 2 * product * (our_square * their_square).rsqrt()
