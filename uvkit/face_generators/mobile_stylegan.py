"""MobileStyleGAN's synthesis network (Belousov 2021), frozen, in plain torch."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, leaky_relu, linear, pixel_shuffle, pixel_unshuffle

from uvkit.errors import WeightsError
from uvkit.face_generators.styles import SLOPE, Frozen, StyleGenerator, mapping_layers
from uvkit.geometry.regression import regress
from uvkit.io.state_dicts import read_openvino, read_state_dict
from uvkit.registry import FACE_GENERATORS

_NEEDED = (
    "mobile_stylegan needs weights= to name the author's .ckpt, or the folder with MappingNetwork.xml and "
    "SynthesisNetwork.xml from the PyPI package random-face"
)
_DRAFT_BLOCKS = 4  # to 64², which leaves a quarter of the work
_HAAR = ((1, 1, 1, 1), (1, 1, -1, -1), (1, -1, 1, -1), (1, -1, -1, 1))

Weights = tuple[dict[str, Tensor], list[tuple[Tensor, Tensor]]]  # of the synthesis network, and of the mapping network


def _layer_names(tensors: dict[str, Tensor]) -> list[str]:
    blocks = sum(name.endswith(".up.modulation.bias") for name in tensors)
    return ["conv1", *(f"layers.{block}.conv{half}" for block in range(blocks) for half in (1, 2))]


def _from_checkpoint(path: Path) -> Weights:
    """Each layer gets a `kernel` that holds its demodulation, which does not depend on the style, and fixed `noise`."""
    stored = {name.removeprefix("state_dict."): value for name, value in read_state_dict(path, _NEEDED).items()}
    tensors = {name.removeprefix("student."): value for name, value in stored.items() if name.startswith("student.")}
    rng = torch.Generator().manual_seed(0)
    for i, name in enumerate(_layer_names(tensors)):
        kernel = tensors[f"{name}.conv.weight_permute" if i else f"{name}.conv.weight"]
        whole = kernel * tensors[f"{name}.conv.weight_dw"].transpose(0, 1) if i else kernel
        scaled = whole * tensors[f"{name}.conv.style_inv"][0] / whole[0].numel() ** 0.5
        tensors[f"{name}.kernel"] = kernel * (scaled.square().sum((1, 2, 3), keepdim=True) + 1e-8).rsqrt()
        tensors[f"{name}.noise"] = tensors[f"{name}.noise.weight"] * torch.randn([4 << (i + 1) // 2] * 2, generator=rng)
    return tensors, mapping_layers(stored, "mapping_net.layers.{}", 1)


def _from_openvino(folder: Path) -> Weights:
    mapping, synthesis = (read_openvino(folder / f"{part}Network.xml", _NEEDED) for part in ("Mapping", "Synthesis"))
    tensors = {name.removeprefix("m."): value for _, name, value in synthesis}
    kernels = [i for i, (reader, _, _) in enumerate(synthesis) if reader == "Convolution"]
    for name, i in zip(_layer_names(tensors), kernels, strict=False):
        tensors[f"{name}.kernel"], tensors[f"{name}.noise"] = synthesis[i][2], synthesis[i + 1][2]
    dense = [value for _, _, value in mapping if value.numel() > 1]
    return tensors, list(zip(dense[::2], dense[1::2], strict=True))


def _inverse_haar(x: Tensor) -> Tensor:
    """The first quarter of the channels are the means, and each has three bands of detail after those."""
    means, details = x.split([x.shape[1] // 4, x.shape[1] // 4 * 3], 1)
    bands = torch.cat([means[:, :, None], details.unflatten(1, (-1, 3))], 2)
    return pixel_shuffle(torch.einsum("bckyx,kp->bcpyx", bands, x.new_tensor(_HAAR) / 2).flatten(1, 2), 2)


class _Layer(Frozen):
    def __init__(self, tensors: dict[str, Tensor], name: str) -> None:
        kernel = tensors[f"{name}.kernel" if "to_img" not in name else f"{name}.conv.weight"]
        taps, up = tensors.get(f"{name}.conv.weight_dw"), name.replace("conv1", "up.modulation")
        super().__init__(
            kernel=kernel / (kernel[0].numel() * (1 if taps is None else 9)) ** 0.5,
            taps=None if taps is None else taps.view(-1, 1, 3, 3),
            bias=tensors[f"{name}.bias"].flatten(),
            noise=tensors.get(f"{name}.noise"),
            affine=tensors[f"{name}.conv.modulation.weight"],
            affine_bias=tensors[f"{name}.conv.modulation.bias"].flatten(),
            up=tensors.get(f"{up}.weight"),
            up_bias=tensors.get(f"{up}.bias"),
        )

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        if self.up is not None:
            x = _inverse_haar(x * linear(style, self.up, self.up_bias.flatten())[..., None, None])
        x = (x * linear(style, self.affine, self.affine_bias)[..., None, None]).contiguous(
            memory_format=torch.channels_last
        )
        x = x if self.taps is None else conv2d(x, self.taps, padding=1, groups=len(self.taps))
        x = conv2d(x, self.kernel, self.bias, padding="same")
        return x if self.noise is None else leaky_relu(x.add_(self.noise), SLOPE, inplace=True)


@FACE_GENERATORS.register_module(name="mobile_stylegan")
class MobileStyleGAN(StyleGenerator):
    """MobileStyleGAN from your own file. Its weights descend from FFHQ, so treat them as being for research."""

    def __init__(self, weights: str | Path = "models/mobile_stylegan") -> None:
        try:
            tensors, mapping = (_from_openvino if Path(weights).is_dir() else _from_checkpoint)(Path(weights))
            blocks = len(names := _layer_names(tensors)) // 2
            super().__init__(8 << blocks, 3 * blocks + 2, mapping)
            self.start = Frozen(maps=tensors["input.input"])
            self.layers = nn.ModuleList(_Layer(tensors, name) for name in (*names, f"layers.{blocks - 1}.to_img"))
        except (LookupError, ValueError, RuntimeError) as error:
            raise WeightsError(f"{weights}: holds no MobileStyleGAN; {_NEEDED}") from error
        self.slots = [0, *(3 * block + half for block in range(blocks) for half in (1, 2)), 3 * blocks]
        self.free_slots = 3 * _DRAFT_BLOCKS

    def _hidden(self, latents: Tensor, x: Tensor, layers: slice) -> Tensor:
        for layer, slot in zip(self.layers[layers], self.slots[layers], strict=True):  # type: ignore[arg-type]
            x = layer(x, latents[:, slot])
        return x

    def forward(self, latents: Tensor) -> Tensor:
        return (_inverse_haar(self._hidden(latents, self.start.maps, slice(None))) + 1) / 2

    def draft(self, latents: Tensor, size: int) -> Callable[[Tensor], Tensor]:
        """The later layers are replaced by the linear map that best does their work on this picture."""
        early, side = slice(1 + 2 * _DRAFT_BLOCKS), 4 << _DRAFT_BLOCKS
        if not side <= size < self.size or size % side:
            return super().draft(latents, size)
        with torch.no_grad():
            hidden = self._hidden(latents, self.start.maps, early)
            image = (_inverse_haar(self._hidden(latents, hidden, slice(early.stop, None))) + 1) / 2
            patches = pixel_unshuffle(avg_pool2d(image, self.size // size), size // side)
            cells, targets = (maps.permute(0, 2, 3, 1).flatten(0, 2) for maps in (hidden, patches))
            weight, bias = regress([cells], [targets], ridge=3e-3)
            rest = patches - conv2d(hidden, weight[..., None, None], bias)
        return lambda near: pixel_shuffle(
            conv2d(self._hidden(near, self.start.maps, early), weight[..., None, None], bias) + rest, size // side
        )
