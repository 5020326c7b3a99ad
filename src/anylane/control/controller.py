"""The controller as it is exported: a memory of the recent past, and a small network that steers by it."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from anylane.control.history import History, make_history
from anylane.control.settings import ControlSettings


class Sight(NamedTuple):
    """What a controller is shown of each frame."""

    size: int
    reader: Callable[[int], tuple[nn.Module, int]] | None = None
    """For pixels: makes a network for a stack of so many frames, and gives the size of its output."""


class _Reading(nn.Module):
    """Passes the first features through a network, and the rest by it."""

    def __init__(self, network: nn.Module, size: int) -> None:
        super().__init__()
        self.network, self._size = network, size

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.network(features[:, : self._size]), features[:, self._size :]], dim=1)


def hidden_layers(settings: ControlSettings, inputs: int) -> nn.Sequential:
    width, activation = settings.width, nn.SiLU if settings.style == "tuned" else nn.Tanh
    return nn.Sequential(nn.Linear(inputs, width), activation(), nn.Linear(width, width), activation())


def actor_layers(settings: ControlSettings, sight: Sight, history: History) -> nn.Sequential:
    if not sight.reader:
        return hidden_layers(settings, history.feature_size)
    (network, outputs), pixels = sight.reader(history.frames), history.frames * sight.size
    return nn.Sequential(_Reading(network, pixels), *hidden_layers(settings, history.feature_size - pixels + outputs))


class Controller(nn.Module):
    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__()
        self.history, self._limit = make_history(settings, sight.size), settings.max_steering
        self.hidden = actor_layers(settings, sight, self.history)
        self.output = nn.Linear(settings.width, 1)

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        """Steering and the next memory."""
        features, memory = self.history(memory, seen, *sensed)
        steering = self.output(self.hidden(features)).clamp(-self._limit, self._limit)
        return steering, self.history.remember(memory, steering)
