"""What the StyleGANs share: the mapping network, and the normal coordinates of its styles."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, linear

from uvkit.interfaces import FaceGenerator

SLOPE, GAIN = 0.2, 2**0.5
_MAPPING_RATE = 0.01
_SAMPLES = 4096


class Frozen(nn.Module):
    """Tensors by name, which move with the module."""

    def __init__(self, **tensors: Tensor | None) -> None:
        super().__init__()
        for name, value in tensors.items():
            self.register_buffer(name, value, persistent=False)

    def __getattr__(self, name: str) -> Tensor:  # type: ignore[override]
        return super().__getattr__(name)  # type: ignore[return-value]


def symmetric_root(covariance: Tensor) -> Tensor:
    variances, axes = torch.linalg.eigh(covariance.double())
    return (axes * variances.clamp(min=0).sqrt() @ axes.T).float()


def mapping_layers(tensors: Mapping[str, Tensor], pattern: str, first: int) -> list[tuple[Tensor, Tensor]]:
    """The weights and biases whose names fit `pattern` from the number `first` on, as they are applied."""
    layers = list[tuple[Tensor, Tensor]]()
    while (name := pattern.format(first + len(layers))) + ".weight" in tensors or not layers:
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        layers.append((_MAPPING_RATE * weight / weight.shape[1] ** 0.5, _MAPPING_RATE * bias))
    return layers


def mapped(layers: Sequence[tuple[Tensor, Tensor]], noise: Tensor) -> Tensor:
    x = noise * (noise.square().mean(1, keepdim=True) + 1e-8).rsqrt()
    for weight, bias in layers:
        x = GAIN * leaky_relu(linear(x, weight, bias), SLOPE)
    return x


class StyleGenerator(FaceGenerator):
    """Styles are close to Gaussian before the mapping network's last activation (Wulff and Torralba 2020)."""

    def __init__(self, size: int, slots: int, mapping: Sequence[tuple[Tensor, Tensor]]) -> None:
        super().__init__(size, (slots, len(mapping[-1][1])))
        noise = torch.randn(_SAMPLES, mapping[0][0].shape[1], generator=torch.Generator().manual_seed(0))
        unbent = leaky_relu(mapped(mapping, noise), 1 / SLOPE)
        self.prior = Frozen(mean=unbent.mean(0), root=symmetric_root(unbent.T.cov()))

    def latents(self, normal: Tensor) -> Tensor:
        return leaky_relu(self.prior.mean + normal @ self.prior.root, SLOPE)
