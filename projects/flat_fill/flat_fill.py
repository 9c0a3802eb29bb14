"""The smallest completer: one colour wherever the photo saw nothing."""

from uvkit.interfaces import Completer
from uvkit.registry import COMPLETERS
from uvkit.structures import FullUV, Observation


@COMPLETERS.register_module(name="flat_fill")
class FlatFill(Completer):
    """Fills the unseen texels with the mean colour of the seen ones."""

    def forward(self, observation: Observation, *, seed: int) -> FullUV:
        partial = observation.partial
        weight = partial.visibility / partial.visibility.sum((2, 3), keepdim=True)
        colour = (partial.texture * weight).sum((2, 3), keepdim=True)
        return FullUV(partial.texture.where(partial.visibility > 0, colour), partial.layout_id)
