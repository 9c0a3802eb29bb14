"""Linear least squares."""

from collections.abc import Sequence

import torch
from torch import Tensor


def regress(inputs: Sequence[Tensor], targets: Sequence[Tensor], ridge: float = 1e-4) -> tuple[Tensor, Tensor]:
    """The weight and bias that best give targets (N, O) from inputs (N, I), both in batches."""
    mean, target_mean = (sum(part.sum(0) for part in parts) / sum(map(len, parts)) for parts in (inputs, targets))
    gram = torch.stack([((x - mean).T @ (x - mean)).double() for x in inputs]).sum(0)
    cross = torch.stack([((x - mean).T @ y).double() for x, y in zip(inputs, targets, strict=True)]).sum(0)
    weight = torch.linalg.solve(gram + ridge * gram.diag().mean() * torch.eye(len(gram)).to(gram), cross).T.float()
    return weight, target_mean - weight @ mean
