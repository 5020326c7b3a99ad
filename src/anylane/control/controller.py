"""The controller as it is exported: a memory of the recent past, and a law that steers by it."""

import torch
from torch import Tensor, nn

from anylane.control.controls import controls_for
from anylane.control.history import History, make_history
from anylane.control.settings import ControlSettings
from anylane.control.sight import Sight


class Controller(nn.Module):
    """Its memory is its history's, any state of the law's own, and the frames left for which an action is held."""

    state_size = 0

    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__()
        self.history, self.controls = make_history(settings, sight), controls_for(settings, sight)
        self.limit, self._repeat = self.controls.limit, settings.repeat

    @property
    def memory_size(self) -> int:
        return self.history.memory_size + self.state_size + (self._repeat > 1)

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        """Outputs and the next memory."""
        size, end = self.history.memory_size, self.history.memory_size + self.state_size
        features, remembered = self.history(memory[:, :size], seen, *sensed)
        outputs, *state = self.steer(features, *[memory[:, size:end]] * bool(self.state_size))
        outputs = outputs.clamp(-self.limit, self.limit)
        decided = torch.cat([self.history.remember(remembered, outputs), *state], dim=1)
        if self._repeat == 1:
            return outputs, decided
        is_held = memory[:, end:] > 0
        left = torch.where(is_held, memory[:, end:], self._repeat) - 1
        memory = torch.cat([torch.where(is_held, memory[:, :end], decided), left], dim=1)
        return self.history.last_outputs(memory, self.controls.size), memory

    def new_state(self, count: int) -> list[Tensor]:
        """For `steer`."""
        return [torch.zeros(count, self.state_size)] * bool(self.state_size)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """Outputs, which may be past the limit, and the next state if there is one."""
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


class _Mirrored(nn.Module):
    """Changes its sign when the features are mirrored."""

    factors: Tensor

    def __init__(self, network: nn.Module, factors: list[int]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("factors", torch.tensor(factors, dtype=torch.float32), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        plain, mirrored = self.network(torch.cat([features, features * self.factors])).chunk(2)
        return (plain - mirrored) * 0.5**0.5


class _Dueling(nn.Module):
    """Learns a state's value apart from the far smaller differences among its actions (Wang and others, 2016)."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.value, self.advantages = nn.Linear(inputs, 1), nn.Linear(inputs, actions)

    def forward(self, features: Tensor) -> Tensor:
        advantages = self.advantages(features)
        return self.value(features) + 0.2 * (advantages - advantages.mean(dim=1, keepdim=True))


def activation(settings: ControlSettings) -> type[nn.Module]:
    return nn.SiLU if settings.style == "tuned" else nn.Tanh


def hidden_layers(settings: ControlSettings, inputs: int) -> nn.Sequential:
    width, bend = settings.width, activation(settings)
    return nn.Sequential(nn.Linear(inputs, width), bend(), nn.Linear(width, width), bend())


def actor_layers(settings: ControlSettings, sight: Sight, history: History) -> nn.Sequential:
    if settings.mirrored:
        return nn.Sequential(_Mirrored(hidden_layers(settings, history.feature_size), history.mirror(sight.size)))
    if not sight.reader:
        return hidden_layers(settings, history.feature_size)
    (network, outputs), pixels = sight.reader(history.frames), history.frames * sight.size
    if sight.is_bytes:
        return nn.Sequential(network, nn.Linear(outputs, settings.width), nn.ReLU())
    return nn.Sequential(_Reading(network, pixels), *hidden_layers(settings, history.feature_size - pixels + outputs))


class Network(Controller):
    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__(settings, sight)
        outputs = len(self.controls.levels) if settings.is_discrete else self.controls.size
        last = _Dueling if sight.is_bytes and settings.style == "tuned" else nn.Linear
        self.hidden, self.output = actor_layers(settings, sight, self.history), last(settings.width, outputs)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (self.output(self.hidden(features)),)


class SquashedNetwork(Network):
    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (self.limit * self.output(self.hidden(features)).tanh(),)


class ChoosingNetwork(Network):
    """It has an output for each discrete action, and takes the highest."""

    levels: Tensor

    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__(settings, sight)
        self.register_buffer("levels", torch.tensor(self.controls.levels), persistent=False)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        return (self.levels[self.output(self.hidden(features)).argmax(dim=1)],)


class RecurrentNetwork(Controller):
    def __init__(self, settings: ControlSettings, sight: Sight) -> None:
        super().__init__(settings, sight)
        self.cell, self.state_size = nn.LSTMCell(self.history.feature_size, settings.width), 2 * settings.width
        self.hidden = hidden_layers(settings, settings.width)
        self.output = nn.Linear(settings.width, self.controls.size)

    def steer(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        shown, kept = self.cell(features, state[0].chunk(2, dim=1))
        return self.output(self.hidden(shown)), torch.cat([shown, kept], dim=1)
