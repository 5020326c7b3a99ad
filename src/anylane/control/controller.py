"""The controller as it is exported: a memory of the recent past, and a small network that steers by it."""

import torch
from torch import Tensor, nn

from anylane.worlds.duckie import estimate

# Past 1, equation 4.6 reverses the inner wheel. A robot that turns weakly needs that in tight curves.
MAX_STEERING = 2.0

# Time constants in seconds. Each filter smooths the one before it, so a chain is a blurred delay line.
_STEERING_LAGS = (0.04, 0.04, 0.06, 0.1, 0.25, 2.0)
_ESTIMATE_LAGS = (0.05, 0.12, 0.35, 2.0)
_HABIT_LAG = 3.0
_STEERING_SCALE = 0.25


class History(nn.Module):
    """Low-pass filters of past estimates and steering. They run on elapsed time, so they suit any frame rate.

    The slowest ones average magnitudes, such as how fast the road ahead changes and how much steering it takes. They
    tell the network how fast this robot is and how strongly it turns.
    """

    _PARTS = (1, 1, len(_STEERING_LAGS), len(_ESTIMATE_LAGS) * estimate.SIZE, 2 * estimate.SIZE + 1)
    memory_size = sum(_PARTS)
    feature_size = memory_size + estimate.SIZE + 1

    def forward(self, memory: Tensor, lane: Tensor, dt: Tensor) -> tuple[Tensor, Tensor]:
        """The network's input, and the memory that `remember` completes. Rows are robots."""
        steering, age, past_steering, past_lanes, habits = memory.split(list(self._PARTS), dim=1)
        past_lanes = torch.where(age > 0, past_lanes, lane.repeat(1, len(_ESTIMATE_LAGS)))
        steerings = _chain(steering, past_steering, _STEERING_LAGS, dt)
        lanes = _chain(lane, past_lanes, _ESTIMATE_LAGS, dt)
        magnitudes = torch.cat([lanes[1], 3 * (lanes[0] - lanes[1]), steerings[2]], dim=1).abs()
        share = 1 - torch.exp(-dt / _HABIT_LAG)
        habits, age = habits + share * (magnitudes - habits), age + share * (1 - age)

        # Differences of neighbours, since a network learns slowly from inputs that are nearly the same
        changes = [3 * (lane - lanes[0]), 3 * (lanes[0] - lanes[1]), 1.5 * (lanes[1] - lanes[2]), 2 * lanes[3]]
        features = [lanes[0], *changes, steering, *steerings, 2 * habits / (age + 0.1) - 1, 2 * age - 1, 60 * dt - 2]
        return torch.cat(features, dim=1), torch.cat([steering, age, *steerings, *lanes, habits], dim=1)

    @staticmethod
    def remember(memory: Tensor, steering: Tensor) -> Tensor:
        return torch.cat([steering / _STEERING_SCALE, memory[:, 1:]], dim=1)


def _chain(value: Tensor, states: Tensor, lags: tuple[float, ...], dt: Tensor) -> list[Tensor]:
    outputs = []
    for state, lag in zip(states.chunk(len(lags), dim=1), lags, strict=True):
        value = value + torch.exp(-dt / lag) * (state - value)
        outputs.append(value)
    return outputs


def hidden_layers(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())


class Controller(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.history = History()
        self.hidden = hidden_layers(History.feature_size, width)
        self.output = nn.Linear(width, 1)

    def forward(self, memory: Tensor, lane: Tensor, dt: Tensor) -> tuple[Tensor, Tensor]:
        """Steering and the next memory."""
        features, memory = self.history(memory, lane, dt)
        steering = self.output(self.hidden(features)).clamp(-MAX_STEERING, MAX_STEERING)
        return steering, self.history.remember(memory, steering)
