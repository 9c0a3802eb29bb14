"""Muon (Jordan et al. 2024) for convolutions, which `torch.optim.Muon` refuses."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from uvkit.registry import OPTIMIZERS

_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5
_ADAMS_STEP = 0.2  # the root mean square of Adam's usual update, so that one rate serves both
_LEAST_WIDTH = 16


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near to 1, by the Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    (a, b, c), matrix = _QUINTIC, matrix / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


@OPTIMIZERS.register_module(name="ConvMuon")
class ConvMuon(torch.optim.Adam):
    """Kernels step along their orthogonalised momentum. Everything else, and groups with `muon=False`, step by Adam."""

    def __init__(self, params: Any, momentum: float = 0.95, **adam: Any) -> None:
        adam["fused"] = False  # a fused one is handed gradients that AMP has not checked
        super().__init__(params, **adam)
        self.momentum = momentum

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        for group in self.param_groups:
            for kernel in group["params"] if group.get("muon", True) else ():
                if kernel.grad is not None and kernel.ndim == 4 and len(kernel) >= _LEAST_WIDTH:
                    if not (state := self.state[kernel]):  # Adam loads no state without a `step`
                        state |= {"momentum": torch.zeros_like(kernel), "step": torch.zeros(())}
                    mean = state["momentum"]
                    ahead = kernel.grad.lerp(mean.lerp_(kernel.grad, 1 - self.momentum), self.momentum).flatten(1)
                    rate = group["lr"] * _ADAMS_STEP * max(ahead.shape) ** 0.5
                    kernel.sub_(orthogonalised(ahead).view(kernel.shape), alpha=rate)
                    kernel.grad = None  # so that Adam passes it over
        return super().step(closure)
