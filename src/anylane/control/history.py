"""What a controller remembers, and what its network is shown. Rows are robots."""

import torch
from torch import Tensor, nn

from anylane.control.controls import controls_for
from anylane.control.labels import convert
from anylane.control.settings import ControlSettings
from anylane.control.sight import Sight
from anylane.worlds.wheeled.estimate import BEND, POINTS, SCALES, Labels

# Time constants in seconds. Each filter smooths the one before it, so a chain is a blurred delay line.
_STEERING_LAGS = (0.04, 0.04, 0.06, 0.1, 0.25, 2.0)
_ESTIMATE_LAGS = (0.05, 0.12, 0.35, 2.0)
_HABIT_LAG = 3.0
_STEERING_SCALE = 0.25
_DT_LIMITS = (0.005, 0.2)  # s; a caller's hiccup must not take the controller far from what it trained on
_USUAL_DT = 1 / 30
_MOST_WHEEL_SPEED, _MOST_IN_STATE = 2.0, 100.0  # m/s; any unit of a town's state
_MOTION, _MIRRORED_MOTION = ["speed", "right turn rate"], [1, -1]
_RATE_LAG, _MOST_INTEGRAL = 0.04, 0.05  # s; m·s, against wind-up


class History(nn.Module):
    """A memory begins with the last outputs, and then with a number that is zero only before the first frame."""

    memory_size: int
    feature_size: int
    frames = 1
    """How many observations the features begin with."""
    senses: dict[str, int]
    """The driver file's other inputs that it takes, with their sizes."""

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        """The network's input, and the memory that `remember` completes."""
        raise NotImplementedError

    def names(self, seen: list[str]) -> list[str]:
        """Of the features, from those of an observation."""
        raise NotImplementedError

    def mirror(self, labels: int) -> list[int]:
        """The factor on each feature that swaps left and right, where an observation is so many labels of a lane."""
        return [-1] * self.feature_size

    @staticmethod
    def remember(memory: Tensor, outputs: Tensor) -> Tensor:
        return torch.cat([outputs / _STEERING_SCALE, memory[:, outputs.shape[1] :]], dim=1)

    @staticmethod
    def last_outputs(memory: Tensor, size: int) -> Tensor:
        return _STEERING_SCALE * memory[:, :size]


class Filters(History):
    """Low-pass filters of past estimates and steering. They run on elapsed time, so they suit any frame rate.

    The slowest ones average magnitudes, such as how fast the road ahead changes and how much steering it takes. They
    tell the network how fast this robot is and how strongly it turns.
    """

    def __init__(self, size: int, has_encoders: bool = False) -> None:
        super().__init__()
        self.senses, size = ({"dt": 1, "wheel_speeds": 2}, size + 2) if has_encoders else ({"dt": 1}, size)
        self._parts = [1, 1, len(_STEERING_LAGS), len(_ESTIMATE_LAGS) * size, 2 * size + 1]
        self.memory_size = sum(self._parts)
        self.feature_size = self.memory_size + size + 1

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        (dt, *wheels), (steering, age, past_steering, past_lanes, habits) = sensed, memory.split(self._parts, dim=1)
        seen = torch.cat([seen, *_motion(*wheels)], dim=1) if wheels else seen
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

    def names(self, seen: list[str]) -> list[str]:
        seen = [*seen, *_MOTION * ("wheel_speeds" in self.senses)]
        kinds = ("", "change of ", "older change of ", "oldest change of ", "average ")
        steerings = (f"steering {sum(_STEERING_LAGS[:place]):.2f} s ago" for place in range(len(_STEERING_LAGS) + 1))
        habits = [f"usual {kind}{name}" for kind in ("size of ", "change of ") for name in seen]
        return [*(kind + name for kind in kinds for name in seen), *steerings, *habits, "usual steering", "age", "dt"]

    def mirror(self, labels: int) -> list[int]:
        signed = [*[-1] * labels, *_MIRRORED_MOTION * ("wheel_speeds" in self.senses)] * (1 + len(_ESTIMATE_LAGS))
        signed += [-1] * (1 + len(_STEERING_LAGS))
        return signed + [1] * (self.feature_size - len(signed))


class Stack(History):
    """As in Béres (2021): the last few observations, or the last one and the wheels' speeds.

    An episode's first observation fills the stack. The outputs of the last `actions` steps follow the observations.
    """

    def __init__(self, size: int, actions: int, has_encoders: bool, frames: int = 3, outputs: int = 1) -> None:
        super().__init__()
        self.frames, self.senses = (1, {"wheel_speeds": 2}) if has_encoders else (frames, {})
        self._size, self._actions = size, actions
        self._parts = [outputs, 1, actions * outputs, (self.frames - 1) * size]
        self.memory_size = sum(self._parts)
        self.feature_size = self.frames * size + actions * outputs + 2 * has_encoders

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        latest, has_begun, earlier, past = memory.split(self._parts, dim=1)
        outputs = [torch.cat([latest, earlier], dim=1)[:, : self._parts[2]]] if self._actions else []
        older = [torch.where(has_begun > 0, past, seen.repeat(1, self.frames - 1))] if self.frames > 1 else []
        features = torch.cat([seen, *older, *outputs, *(_motion(*sensed) if sensed else ())], dim=1)
        return features, torch.cat([latest, torch.ones_like(has_begun), *outputs, features[:, : self._parts[3]]], dim=1)

    def names(self, seen: list[str]) -> list[str]:
        older = (f"{name} at step -{age}" for age in range(1, self.frames) for name in seen)
        steerings = (f"steering at step -{age + 1}" for age in range(self._actions))
        return [*seen, *older, *steerings, *_MOTION * bool(self.senses)]

    def mirror(self, labels: int) -> list[int]:
        return [-1] * (self.frames * labels + self._actions) + _MIRRORED_MOTION * bool(self.senses)


class Terms(History):
    """What the classical controllers steer by, in SI units."""

    memory_size, feature_size = 4, 5 + len(POINTS)

    def __init__(self, labels: Labels) -> None:
        super().__init__()
        self._labels, self.senses = labels, {"dt": 1}

    def forward(self, memory: Tensor, seen: Tensor, *sensed: Tensor) -> tuple[Tensor, Tensor]:
        (dt,), (steering, has_begun, integral, smoothed) = sensed, memory.chunk(4, dim=1)
        labels = convert(seen, self._labels, "both") * seen.new_tensor(SCALES)
        offset, angle = labels[:, :1], labels[:, 1:2]
        integral = (integral + offset * dt).clamp(-_MOST_INTEGRAL, _MOST_INTEGRAL)
        before = torch.where(has_begun > 0, smoothed, angle)
        (smoothed,) = _chain(angle, before, (_RATE_LAG,), dt)
        features = [offset, integral, angle, (smoothed - before) / dt, labels[:, BEND:], labels[:, 2:BEND]]
        return torch.cat(features, dim=1), torch.cat([steering, torch.ones_like(steering), integral, smoothed], dim=1)

    def names(self, seen: list[str]) -> list[str]:
        return ["offset", "offset integral", "angle", "angle rate", "curvature", *Sight.of("lookahead").names[2:]]


def make_history(settings: ControlSettings, sight: Sight) -> History:
    if settings.history == "terms":
        assert sight.labels
        return Terms(sight.labels)
    if settings.history in ("filters", "both"):
        return Filters(sight.size, settings.history == "both")
    outputs = controls_for(settings, sight).size
    return Stack(sight.size, settings.actions, settings.history == "encoders", settings.stack, outputs)


def tame(sense: str, sensed: Tensor) -> Tensor:
    """For an input from outside, where a NaN would stay in the memory for good."""
    if sense == "dt":
        return torch.where(sensed > 0, sensed.clamp(*_DT_LIMITS), _USUAL_DT)
    return torch.where(sensed.abs() < (_MOST_IN_STATE if sense == "state" else _MOST_WHEEL_SPEED), sensed, 0)


def _motion(wheel_speeds: Tensor) -> tuple[Tensor, Tensor]:
    """In units of about their spread."""
    left, right = wheel_speeds.chunk(2, dim=1)
    return left + right, 6 * (left - right)


def _chain(value: Tensor, states: Tensor, lags: tuple[float, ...], dt: Tensor) -> list[Tensor]:
    outputs = []
    for state, lag in zip(states.chunk(len(lags), dim=1), lags, strict=True):
        value = value + torch.exp(-dt / lag) * (state - value)
        outputs.append(value)
    return outputs
