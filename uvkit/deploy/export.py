"""One network as one ONNX file."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.export import Dim

from uvkit._compat import quiet_export
from uvkit.errors import ConfigError
from uvkit.pipelines.engines import Slot
from uvkit.plugins import require

_OPSET = 18
_HALVED = (nn.Conv2d, nn.ConvTranspose2d, nn.Linear, nn.BatchNorm2d, nn.PReLU)


def _to_half(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(values.half() for values in inputs)


class Flat(nn.Module):
    """A network from float32 tensors to a tuple of them.

    In `half` precision its convolutions and dense layers work in fp16, and so does what follows from them alone.
    """

    def __init__(self, network: nn.Module, slot: Slot, half: bool = False) -> None:
        super().__init__()
        self.network, self.slot = copy.deepcopy(network).to("cpu", memory_format=torch.contiguous_format), slot  # type: ignore[call-overload]
        for layer in self.network.modules():
            if half and isinstance(layer, _HALVED):
                layer.half().register_forward_pre_hook(_to_half)
        self.eval()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(values.float() for values in self.slot.flatten(self.network(*inputs)))


def to_onnx(flat: Flat, example: Sequence[Tensor], any_size: bool) -> bytes:
    """With a batch of any length and, if `any_size`, pictures whose sides are any multiples of 16."""
    require("onnxscript", "deploy")
    axes = {0: Dim("batch")} | ({2: 16 * Dim("rows", min=2), 3: 16 * Dim("columns", min=2)} if any_size else {})
    # The exporter would take a batch of one for a constant.
    pair = tuple(torch.cat([values[:1]] * 2).contiguous() for values in example)
    try:
        with quiet_export():
            program = torch.onnx.export(
                flat,
                pair,
                input_names=flat.slot.inputs,
                output_names=flat.slot.outputs,
                opset_version=_OPSET,
                dynamic_shapes=((axes,) * len(pair),),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0][:200]
        raise ConfigError(f"{type(flat.network).__name__} cannot be exported to ONNX: {cause}") from error
    model = program.model_proto  # type: ignore[union-attr]
    for node in model.graph.node:  # these name the files of this machine
        node.ClearField("metadata_props")
    return model.SerializeToString()
