"""Networks that carry their own constructor arguments in their weights file."""

import itertools
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from uvkit.errors import WeightsError
from uvkit.io.weights import halved, read_tensors, write_tensors

Network = TypeVar("Network", bound=nn.Module)


class StoredNetwork(nn.Module):
    KIND: ClassVar[str]

    def __init__(self, **arguments: Any) -> None:
        super().__init__()
        self.arguments = arguments

    def save(self, path: Path, weights: dict[str, Tensor], **metadata: Any) -> None:
        """Write a state of this network in fp16."""
        write_tensors(path, self.KIND, halved(weights), {"arguments": self.arguments, **metadata})

    def restore(self, path: Path) -> None:
        """Take the weights of a file, to train on from them."""
        tensors, metadata = read_tensors(path, self.KIND)
        if metadata.get("arguments") != self.arguments:
            raise WeightsError(f"{path}: holds a {self.KIND} that was built with other arguments than the config's")
        self.load_state_dict(tensors)

    @classmethod
    def load(cls, path: Path) -> Self:
        """The stored network, ready for inference."""
        tensors, metadata = read_tensors(path, cls.KIND)
        try:
            network = cls(**metadata["arguments"])
            network.load_state_dict(tensors)
        except (KeyError, TypeError, RuntimeError) as error:
            raise WeightsError(f"{path}: does not fit the {cls.KIND} of this release") from error
        return for_inference(network)

    def placed(self, pictures: Tensor) -> Tensor:
        """Pictures (B, 3, H, W) on the network's device, and laid out in memory as its weights are."""
        return pictures.to(next(self.parameters()).device).contiguous(memory_format=torch.channels_last)


def as_images(pictures: Tensor) -> Tensor:
    """8-bit pictures (B, H, W, 3) as floats (B, 3, H, W) in [0, 1]."""
    return pictures.permute(0, 3, 1, 2) / 255


def for_inference(network: Network) -> Network:
    """Frozen, with its batch norms folded in. Ours are each declared right after the convolution that feeds them."""
    for parent in list(network.eval().modules()):
        children = list(parent.named_children())
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(children):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, nn.Identity())
    return network.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
