"""What a controller remembers, and what its network is shown. Rows are robots."""

import torch
from torch import Tensor, nn

from anylane.control.settings import ControlSettings

# Time constants in seconds. Each filter smooths the one before it, so a chain is a blurred delay line.
_STEERING_LAGS = (0.04, 0.04, 0.06, 0.1, 0.25, 2.0)
_ESTIMATE_LAGS = (0.05, 0.12, 0.35, 2.0)
_HABIT_LAG = 3.0
_STEERING_SCALE = 0.25
_DT_LIMITS = (0.005, 0.2)  # s; a caller's hiccup must not take the controller far from what it trained on
_USUAL_DT = 1 / 30
_STACKED_FRAMES = 3
_MOST_WHEEL_SPEED = 2.0  # m/s


class History(nn.Module):
    """A memory begins with the last steering, and then with a number that is zero only before the first frame."""

    memory_size: int
    feature_size: int
    frames = 1
    """How many observations the features begin with."""
    senses: dict[str, int]
    """The driver file's other inputs that it takes, with their sizes."""

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        """The network's input, and the memory that `remember` completes."""
        raise NotImplementedError

    def tame(self, sensed: Tensor) -> Tensor:
        """For an input from outside, where a NaN would stay in the memory for good."""
        return sensed

    @staticmethod
    def remember(memory: Tensor, steering: Tensor) -> Tensor:
        return torch.cat([steering / _STEERING_SCALE, memory[:, 1:]], dim=1)


class Filters(History):
    """Low-pass filters of past estimates and steering. They run on elapsed time, so they suit any frame rate.

    The slowest ones average magnitudes, such as how fast the road ahead changes and how much steering it takes. They
    tell the network how fast this robot is and how strongly it turns.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self._parts, self.senses = [1, 1, len(_STEERING_LAGS), len(_ESTIMATE_LAGS) * size, 2 * size + 1], {"dt": 1}
        self.memory_size = sum(self._parts)
        self.feature_size = self.memory_size + size + 1

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        (dt,), (steering, age, past_steering, past_lanes, habits) = sensed, memory.split(self._parts, dim=1)
        past_lanes = torch.where(age > 0, past_lanes, seen.repeat(1, len(_ESTIMATE_LAGS)))
        steerings = _chain(steering, past_steering, _STEERING_LAGS, dt)
        lanes = _chain(seen, past_lanes, _ESTIMATE_LAGS, dt)
        magnitudes = torch.cat([lanes[1], 3 * (lanes[0] - lanes[1]), steerings[2]], dim=1).abs()
        share = 1 - torch.exp(-dt / _HABIT_LAG)
        habits, age = habits + share * (magnitudes - habits), age + share * (1 - age)

        # Differences of neighbours, since a network learns slowly from inputs that are nearly the same
        changes = [3 * (seen - lanes[0]), 3 * (lanes[0] - lanes[1]), 1.5 * (lanes[1] - lanes[2]), 2 * lanes[3]]
        features = [lanes[0], *changes, steering, *steerings, 2 * habits / (age + 0.1) - 1, 2 * age - 1, 60 * dt - 2]
        return torch.cat(features, dim=1), torch.cat([steering, age, *steerings, *lanes, habits], dim=1)

    def tame(self, sensed: Tensor) -> Tensor:
        return torch.where(sensed > 0, sensed.clamp(*_DT_LIMITS), _USUAL_DT)


class Stack(History):
    """As in Béres (2021): the last three observations, or the last one and the wheels' speeds.

    An episode's first observation fills the stack. The last `actions` steerings follow the observations.
    """

    def __init__(self, size: int, actions: int, has_encoders: bool) -> None:
        super().__init__()
        self.frames, self.senses = (1, {"wheel_speeds": 2}) if has_encoders else (_STACKED_FRAMES, {})
        self._size, self._actions = size, actions
        self.memory_size = 2 + actions + (self.frames - 1) * size
        self.feature_size = self.frames * size + actions + 2 * has_encoders

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        steering, has_begun, past = memory[:, :1], memory[:, 1:2], memory[:, 2 + self._actions :]
        steerings = [torch.cat([steering, memory[:, 2 : 1 + self._actions]], dim=1)] if self._actions else []
        older = [torch.where(has_begun > 0, past, seen.repeat(1, self.frames - 1))] if self.frames > 1 else []
        kept = [torch.cat([seen, each[:, : -self._size]], dim=1) for each in older]
        # Speed and turn rate, in units of about their spread
        motion = [
            part for left, right in (each.chunk(2, 1) for each in sensed) for part in (left + right, 6 * (left - right))
        ]
        features = torch.cat([seen, *older, *steerings, *motion], dim=1)
        return features, torch.cat([steering, torch.ones_like(steering), *steerings, *kept], dim=1)

    def tame(self, sensed: Tensor) -> Tensor:
        return torch.where(sensed.abs() < _MOST_WHEEL_SPEED, sensed, 0)


def make_history(settings: ControlSettings, size: int) -> History:
    if settings.history == "filters":
        return Filters(size)
    return Stack(size, settings.actions, settings.history == "encoders")


def _chain(value: Tensor, states: Tensor, lags: tuple[float, ...], dt: Tensor) -> list[Tensor]:
    outputs = []
    for state, lag in zip(states.chunk(len(lags), dim=1), lags, strict=True):
        value = value + torch.exp(-dt / lag) * (state - value)
        outputs.append(value)
    return outputs
