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
    def __init__(
        self, weights: Iterable[Tensor], lr: float = 1e-3, decay: float = 0, longest: int | None = None
    ) -> None:
        """With `longest`, a convolution counts as a matrix too, and no longer side is rotated. Only matrices decay."""
        super().__init__(weights, {"lr": lr})
        self._decay, self._longest = decay, longest

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    gradient = weight.grad.flatten(1) if self._longest and weight.ndim > 2 else weight.grad
                    state = self.state[weight] or self._begin(weight, gradient)
                    if self._decay and gradient.ndim == 2:
                        weight.mul_(1 - group["lr"] * self._decay)
                    weight.sub_(_direction(state, gradient).view_as(weight), alpha=group["lr"])

    def _begin(self, weight: Tensor, gradient: Tensor) -> dict[str, Tensor]:
        state = self.state[weight]
        state |= {"step": torch.zeros(()), "mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
        for side, size in zip(("left", "right"), gradient.shape, strict=True) if gradient.ndim == 2 else ():
            if size <= (self._longest or size):
                state |= {side: weight.new_zeros(size, size), f"{side} basis": torch.eye(size, device=weight.device)}
        return state


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    step, mean = int(state["step"].add_(1)), state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    for side in state.keys() & {"left", "right"}:
        rows = gradient if side == "left" else gradient.T
        state[side].addmm_(rows, rows.T, beta=_MEMORY)
        if step % _BASIS_STEPS == 1 and gradient.isfinite().all():
            state[f"{side} basis"].copy_(torch.linalg.eigh(state[side]).eigenvectors)
    left, right = state.get("left basis"), state.get("right basis")
    if left is not None:
        gradient, mean = left.T @ gradient, left.T @ mean
    if right is not None:
        gradient, mean = gradient @ right, mean @ right
    square = state["square"].lerp_(gradient.square(), 1 - _MEMORY)
    direction = mean / ((square / (1 - _MEMORY**step)).sqrt_() + 1e-8) / (1 - _MOMENTUM**step)
    direction.clamp_(-1, 1)  # just after the eigenvectors change, the squares are of other directions
    direction = direction if left is None else left @ direction
    return direction if right is None else direction @ right.T
