"""Starting a MobileNet from a wider one: each layer is solved, by least squares, to give what the teacher's gives."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, hardtanh

from uvkit.errors import ConfigError
from uvkit.geometry.regression import regress
from uvkit.recognisers import MobileRecogniser, OnnxRecogniser

_MOST_CELLS = 400  # of each picture, in a regression
_RIDGE = 1e-4


def _cells(maps: Tensor) -> Tensor:
    rows = maps.permute(0, 2, 3, 1).flatten(0, 2)
    return rows[:: maps[0, 0].numel() // _MOST_CELLS | 1]


def most_needed(covariance: Tensor, reader: Tensor, count: int) -> Tensor:
    """The `count` channels from which a `reader` (O, C) best recovers its output, by dropping the cheapest in turn."""
    covariance, reader = covariance.double(), reader.double().clone()
    precision = torch.linalg.inv(covariance + _RIDGE * covariance.diag().mean() * torch.eye(len(covariance)))
    kept = torch.ones(len(covariance), dtype=torch.bool)
    for _ in range(len(covariance) - count):
        worst = int((reader.square().sum(0) / precision.diag()).where(kept, torch.inf).argmin())
        stand_ins = precision[worst] / precision[worst, worst]
        reader -= reader[:, worst, None] * stand_ins
        precision -= precision[:, worst, None] * stand_ins
        kept[worst] = False
    return kept.nonzero()[:, 0]


def _convolutions(teacher: OnnxRecogniser) -> list[tuple[Tensor, Tensor]]:
    found = list[tuple[Tensor, Tensor]]()

    def watch(operator: str, inputs: list[Any]) -> None:
        if operator == "Conv":
            found.append((inputs[1], inputs[2]))

    teacher.graph(torch.device("cpu"))(torch.zeros(1, 3, teacher.size, teacher.size), watch)
    return found


@torch.no_grad()
def narrow(student: MobileRecogniser, teacher: OnnxRecogniser, faces: Sequence[Tensor]) -> None:
    """Set the student's convolutions from batches of `faces`.

    The teacher is a MobileNet of the same depth, whose first convolution mixes the colours.
    """
    layers = [layer for layer in student.layers if isinstance(layer, nn.Sequential)]
    convs = [module for module in student.layers.modules() if isinstance(module, nn.Conv2d)]
    theirs = _convolutions(teacher)
    if len(theirs) != len(convs) + 1 or convs[0].bias is None:
        raise ConfigError("only a `mobile` with norm=False can start from a teacher, and that from a MobileNet")
    colours = theirs.pop(0)

    def taught(index: int, x: Tensor) -> Tensor:
        conv, (weight, bias) = convs[index], theirs[index]
        padded = layers[index][0](x) if conv.stride[0] > 1 else x
        return conv2d(padded, weight, bias, conv.stride, conv.padding, 1, x.shape[1] // weight.shape[1])

    def active(x: Tensor) -> Tensor:
        return hardtanh(x, 0, 6)

    # Both are kept in half precision, since the early layers' maps are large.
    wide = [conv2d(teacher.scaled(batch), *colours).half() for batch in faces]
    slim = [(2 * batch - 1).half() for batch in faces]
    for index in range(0, len(convs), 2):  # a layer that mixes channels, and the depthwise one after it
        conv, last, targets = convs[index], index == len(convs) - 1, []
        for i, batch in enumerate(wide):
            mixed = taught(index, batch.float())
            targets.append(_cells(mixed).clone())
            wide[i] = (active(mixed) if last else active(taught(index + 1, active(mixed)))).half()
        seen = torch.cat([batch.float().mean((2, 3)) if last else _cells(batch).float() for batch in wide])
        reader = torch.eye(seen.shape[1]) if last else theirs[index + 2][0].flatten(1)
        kept = most_needed(seen.T.cov(), reader, conv.out_channels)
        if index:
            inputs = [_cells(batch).float() for batch in slim]
        else:
            patches = (nn.functional.unfold(layers[0][0](batch.float()), 3, stride=2) for batch in slim)
            inputs = [_cells(batch[..., None]).clone() for batch in patches]
        weight, bias = regress(inputs, [target[:, kept] for target in targets])
        conv.load_state_dict({"weight": weight.view(conv.weight.shape), "bias": bias})
        if not last:
            convs[index + 1].load_state_dict({"weight": theirs[index + 1][0][kept], "bias": theirs[index + 1][1][kept]})
        for i, batch in enumerate(slim):
            slim[i] = student.layers[index : index + 2](batch.float()).half()
