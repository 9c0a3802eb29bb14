"""The 4x4 layers of DCGAN, from which pix2pix and the Context Encoder are built."""

from torch import nn


def _normed(layer: nn.Module, outputs: int, norm: bool) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(outputs)) if norm else nn.Sequential(layer)


def down(inputs: int, outputs: int, norm: bool = True, stride: int = 2, padding: int = 1) -> nn.Sequential:
    return _normed(nn.Conv2d(inputs, outputs, 4, stride, padding, bias=not norm), outputs, norm)


def up(inputs: int, outputs: int, norm: bool = True, stride: int = 2, padding: int = 1) -> nn.Sequential:
    return _normed(nn.ConvTranspose2d(inputs, outputs, 4, stride, padding, bias=not norm), outputs, norm)


def tower(inputs: int, widths: list[int], strides: list[int] | None = None) -> nn.Sequential:
    """Layers `down`, each with its LeakyReLU, and with batch norm after the first."""
    layers = nn.Sequential()
    for i, (width, stride) in enumerate(zip(widths, strides or [2] * len(widths), strict=True)):
        layers.extend([down(widths[i - 1] if i else inputs, width, i > 0, stride), nn.LeakyReLU(0.2, inplace=True)])
    return layers


def initialise(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d | nn.BatchNorm2d):
            nn.init.normal_(module.weight, float(isinstance(module, nn.BatchNorm2d)), 0.02)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
