"""SOAP (Vyas and others, 2024): Adam in the eigenvectors of each matrix's gradients.

A controller's inputs are nearly alike, as neighbouring points of a lane are, and what matters is in their small
differences. Adam crawls along those. At these sizes, the rotations cost little.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.99
_BASIS_STEPS = 20  # between new eigenvectors


class Soap(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float = 1e-3) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    state = self.state[weight] or self._begin(weight)
                    weight.sub_(_direction(state, weight.grad), alpha=group["lr"])

    def _begin(self, weight: Tensor) -> dict[str, Tensor]:
        state = self.state[weight]
        state |= {"step": torch.zeros(()), "mean": torch.zeros_like(weight), "square": torch.zeros_like(weight)}
        if weight.ndim == 2:
            for side, size in zip(("left", "right"), weight.shape, strict=True):
                state |= {side: weight.new_zeros(size, size), f"{side} basis": torch.eye(size, device=weight.device)}
        return state


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    step = int(state["step"].add_(1))
    mean, is_matrix = state["mean"].lerp_(gradient, 1 - _MOMENTUM), gradient.ndim == 2
    if is_matrix:
        state["left"].addmm_(gradient, gradient.T, beta=_MEMORY)
        state["right"].addmm_(gradient.T, gradient, beta=_MEMORY)
        left, right = state["left basis"], state["right basis"]
        if step % _BASIS_STEPS == 1 and gradient.isfinite().all():
            left.copy_(torch.linalg.eigh(state["left"]).eigenvectors)
            right.copy_(torch.linalg.eigh(state["right"]).eigenvectors)
        gradient, mean = left.T @ gradient @ right, left.T @ mean @ right
    square = state["square"].lerp_(gradient.square(), 1 - _MEMORY)
    direction = mean / ((square / (1 - _MEMORY**step)).sqrt_() + 1e-8) / (1 - _MOMENTUM**step)
    direction.clamp_(-1, 1)  # just after the eigenvectors change, the squares are of other directions
    return left @ direction @ right.T if is_matrix else direction
