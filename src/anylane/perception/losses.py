"""The terms of equations 4.3 and 4.4 of Béres (2021), in nats for each dimension."""

from typing import NamedTuple

import torch
from torch import Tensor

# A pixel that never varies would get an infinite weight. This is about the noise of a camera.
LEAST_VARIANCE = 0.02**2


class Gaussian(NamedTuple):
    mean: Tensor
    log_deviation: Tensor

    def sample(self, temperature: float = 1) -> Tensor:
        return self.mean + temperature * self.log_deviation.exp() * torch.randn_like(self.mean)


def reconstruction_error(drawn: Tensor, target: Tensor, variance: Tensor) -> Tensor:
    return (drawn - target).square() * (0.5 / variance.clamp(min=LEAST_VARIANCE))


def divergence(of: Gaussian, against: Gaussian | None = None) -> Tensor:
    """KL(of ‖ against), by default against the prior."""
    mean, log_deviation = against or (0, torch.zeros_like(of.mean))
    log_ratio = of.log_deviation - log_deviation
    return 0.5 * (((of.mean - mean) / log_deviation.exp()).square() + (2 * log_ratio).exp() - 1) - log_ratio
