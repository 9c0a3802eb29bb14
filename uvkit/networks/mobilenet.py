"""MobileNetV3-Large (Howard et al. 2019), with parameter names that match timm's ImageNet weights."""

from torch import Tensor, nn

# Stages of blocks: kernel, expanded width, output width, stride, squeezed width (0 for none), hard-swish.
_STAGES = (
    ((3, 64, 24, 2, 0, False), (3, 72, 24, 1, 0, False)),
    ((5, 72, 40, 2, 24, False), (5, 120, 40, 1, 32, False), (5, 120, 40, 1, 32, False)),
    ((3, 240, 80, 2, 0, True), (3, 200, 80, 1, 0, True), (3, 184, 80, 1, 0, True), (3, 184, 80, 1, 0, True)),
    ((3, 480, 112, 1, 120, True), (3, 672, 112, 1, 168, True)),
    ((5, 672, 160, 2, 168, True), (5, 960, 160, 1, 240, True), (5, 960, 160, 1, 240, True)),
)
_PYRAMID_STAGES = (1, 2, 4, 5)  # the last stage at strides 4, 8, 16 and 32
IMAGENET_WEIGHTS = "timm/mobilenetv3_large_100.ra_in1k"


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


class _SqueezeExcite(nn.Module):
    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(width, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * nn.functional.hardsigmoid(self.conv_expand(self.conv_reduce(x.mean((2, 3), keepdim=True)).relu()))


class _Separable(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = _conv(width, width, 3, groups=width), nn.BatchNorm2d(width)
        self.conv_pw, self.bn2 = _conv(width, width), nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bn2(self.conv_pw(self.bn1(self.conv_dw(x)).relu_()))


class _InvertedResidual(nn.Module):
    def __init__(
        self, inputs: int, kernel: int, wide: int, outputs: int, stride: int, squeezed: int, swish: bool
    ) -> None:
        super().__init__()
        self.conv_pw, self.bn1 = _conv(inputs, wide), nn.BatchNorm2d(wide)
        self.conv_dw, self.bn2 = _conv(wide, wide, kernel, stride, wide), nn.BatchNorm2d(wide)
        self.se = _SqueezeExcite(wide, squeezed) if squeezed else nn.Identity()
        self.conv_pwl, self.bn3 = _conv(wide, outputs), nn.BatchNorm2d(outputs)
        self.act = nn.Hardswish() if swish else nn.ReLU(inplace=True)
        self.skip = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y = self.act(self.bn2(self.conv_dw(self.act(self.bn1(self.conv_pw(x))))))
        y = self.bn3(self.conv_pwl(self.se(y)))
        return x + y if self.skip else y


class MobileNetV3(nn.Module):
    """RGB in [0, 1] to features at strides 4, 8, 16 and 32. `depth` counts the blocks kept, out of 14.

    Squeeze-and-excitation pools the whole picture, so a network that meets pictures of any size goes without `squeeze`.
    """

    def __init__(self, depth: int = 14, squeeze: bool = True) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _conv(3, 16, 3, 2), nn.BatchNorm2d(16)
        self.blocks = nn.ModuleList([nn.Sequential(_Separable(16))])
        widths = [16]
        for stage in _STAGES:
            blocks, width = [], widths[-1]
            for kernel, wide, outputs, stride, squeezed, swish in stage[:depth]:
                blocks.append(_InvertedResidual(width, kernel, wide, outputs, stride, squeezed * squeeze, swish))
                width = outputs
            depth -= len(blocks)
            if blocks:
                self.blocks.append(nn.Sequential(*blocks))
                widths.append(width)
        self.taps = sorted({min(stage, len(widths) - 1) for stage in _PYRAMID_STAGES})
        self.widths = [widths[stage] for stage in self.taps]

    def load_imagenet(self) -> None:
        """Start from ImageNet weights, downloaded from Hugging Face."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        weights = load_file(hf_hub_download(IMAGENET_WEIGHTS, "model.safetensors"))
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def forward(self, images: Tensor) -> list[Tensor]:
        x = nn.functional.hardswish(self.bn1(self.conv_stem((images - 0.45) / 0.226)))
        features = []
        for stage in self.blocks:
            features.append(x := stage(x))
        return [features[stage] for stage in self.taps]
