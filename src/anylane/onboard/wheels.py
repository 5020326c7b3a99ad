"""A robot's wheels: its calibration, and what its encoders say."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from .errors import UserError

TICKS_PER_TURN = 135
_WINDOW = 0.09  # s; at 30 Hz, three messages. One tick in one message would be 4 cm/s.
_LIMITS = {
    "gain": (0.1, 3),
    "trim": (-0.5, 0.5),
    "limit": (0.1, 1),
    "radius": (0.01, 0.1),
    "baseline": (0.05, 0.3),
    "wheel_distance": (0.05, 1.5),
}


class Kinematics(NamedTuple):
    """With the names and defaults of Duckietown's calibration."""

    gain: float = 1.0
    trim: float = 0.0
    """Positive steers left."""
    limit: float = 1.0
    radius: float = 0.0318
    baseline: float = 0.1
    wheel_distance: float = 0.16
    """Ours: the virtual one, at which the simulated robot's wheels would be to turn like this robot."""

    def checked(self) -> Kinematics:
        for name, value in self._asdict().items():
            low, high = _LIMITS[name]
            if not isinstance(value, (int, float)) or not low <= value <= high:
                raise UserError(f"the robot's {name} must be from {low} to {high}, not {value!r}")
        return self

    def duties(self, left: float, right: float) -> tuple[float, float]:
        """Where one would pass the limit, both shrink, so that the robot turns on the same circle."""
        left, right = left * (self.gain - self.trim), right * (self.gain + self.trim)
        shrink = min(self.limit / max(abs(left), abs(right), 1e-9), 1)
        return left * shrink, right * shrink

    def as_modelled(self, left: float, right: float) -> tuple[float, float]:
        """The speeds at which the wheels of the simulated robot would give the same speed and turn rate."""
        mean, half = (left + right) / 2, (right - left) / 2 * self.wheel_distance / self.baseline
        return mean - half, mean + half


class Encoder:
    """One thread may add readings while another reads the results."""

    def __init__(self) -> None:
        self.stamp = -math.inf
        self.angle = self.rate = 0.0
        """In rad since the first reading, and rad/s."""
        self._recent: deque[tuple[float, float]] = deque()

    def add(self, stamp: float, angle: float) -> None:
        recent = self._recent
        if recent and stamp == self.stamp:
            return
        # A count that jumps, or a clock that goes back, is a restart of the encoder's node.
        if recent and 0 < stamp - self.stamp > abs(angle - recent[-1][1]) / 300:
            self.angle += angle - recent[-1][1]
        else:
            recent.clear()
        recent.append((stamp, angle))
        while len(recent) > 2 and stamp - recent[1][0] >= _WINDOW:
            recent.popleft()
        self.rate = (angle - recent[0][1]) / (stamp - recent[0][0]) if len(recent) > 1 else 0.0
        self.stamp = stamp
