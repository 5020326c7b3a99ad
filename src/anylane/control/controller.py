"""The controller as it is exported: a memory of the recent past, and a law that steers by it."""

import torch
from torch import Tensor, nn

from anylane.control.history import History, make_history
from anylane.control.settings import ControlSettings
from anylane.control.sight import Sight


class Controller(nn.Module):
    """Its memory is its history's, and then any state of the law's own."""

    state_size = 0

    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__()
        self.history, self.limit = make_history(settings, sight), settings.max_steering

    @property
    def memory_size(self) -> int:
        return self.history.memory_size + self.state_size

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        """Steering and the next memory."""
        size = self.history.memory_size
        features, remembered = self.history(memory[:, :size] if self.state_size else memory, seen, *sensed)
        steering, *state = self.steer(features, *[memory[:, size:]] * bool(self.state_size))
        steering = steering.clamp(-self.limit, self.limit)
        return steering, torch.cat([self.history.remember(remembered, steering), *state], dim=1)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """Steering, which may be past the limit, and the next state if there is one."""
        raise NotImplementedError

    def named_gains(self) -> dict[str, float]:
        """Of a law that has few enough to read."""
        return {}


class _Reading(nn.Module):
    """Passes the first features through a network, and the rest by it."""

    def __init__(self, network: nn.Module, size: int) -> None:
        super().__init__()
        self.network, self._size = network, size

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.network(features[:, : self._size]), features[:, self._size :]], dim=1)


def activation(settings: ControlSettings) -> type[nn.Module]:
    return nn.SiLU if settings.style == "tuned" else nn.Tanh


def hidden_layers(settings: ControlSettings, inputs: int) -> nn.Sequential:
    width, bend = settings.width, activation(settings)
    return nn.Sequential(nn.Linear(inputs, width), bend(), nn.Linear(width, width), bend())


def actor_layers(settings: ControlSettings, sight: Sight, history: History) -> nn.Sequential:
    if not sight.reader:
        return hidden_layers(settings, history.feature_size)
    (network, outputs), pixels = sight.reader(history.frames), history.frames * sight.size
    return nn.Sequential(_Reading(network, pixels), *hidden_layers(settings, history.feature_size - pixels + outputs))


class Network(Controller):
    """Its output is the steering."""

    def __init__(self, settings: ControlSettings, sight: Sight, outputs: int = 1) -> None:
        super().__init__(settings, sight)
        self.hidden, self.output = actor_layers(settings, sight, self.history), nn.Linear(settings.width, outputs)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (self.output(self.hidden(features)),)


class SquashedNetwork(Network):
    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (self.limit * self.output(self.hidden(features)).tanh(),)


class ChoosingNetwork(Network):
    """It has an output for each level of steering, and takes the highest."""

    levels: Tensor

    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__(settings, sight, settings.levels)
        self.register_buffer("levels", torch.tensor(settings.steering_levels), persistent=False)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (self.levels[self.output(self.hidden(features)).argmax(dim=1, keepdim=True)],)


class RecurrentNetwork(Controller):
    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__(settings, sight)
        self.cell, self.state_size = nn.LSTMCell(self.history.feature_size, settings.width), 2 * settings.width
        self.hidden, self.output = hidden_layers(settings, settings.width), nn.Linear(settings.width, 1)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        shown, kept = self.cell(features, state[0].chunk(2, dim=1))
        return self.output(self.hidden(shown)), torch.cat([shown, kept], dim=1)
