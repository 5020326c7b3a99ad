"""The relay's rules: which requests reach the wheels, and when zeros take their place."""

from __future__ import annotations

import math

LIFETIME = 0.2  # s from a beat until the requests that answer it lapse
INSISTING = 0.5  # s of repeated zeros. Then it is silent, so that a joystick works.
STOP = (0.0, 0.0)


class Gate:
    """A request names the beat that it answers, so one that was held up on its way never moves the robot."""

    def __init__(self) -> None:
        self.is_blocked = False
        self._lapse = self._accepted_until = -math.inf

    def request(self, left: float, right: float, age: float, now: float) -> tuple[float, float]:
        """`age` is that of its beat, and `now` is from a clock that is never set."""
        if self.is_blocked or not (-0.01 < age < LIFETIME and math.isfinite(left) and math.isfinite(right)):
            return self.stop(now)
        self._lapse = self._accepted_until = now + LIFETIME - age
        return max(-1.0, min(left, 1.0)), max(-1.0, min(right, 1.0))

    def stop(self, now: float) -> tuple[float, float]:
        self._lapse = now
        return STOP

    def is_obeying(self, now: float) -> bool:
        return now < self._accepted_until

    def is_stopping(self, now: float) -> bool:
        """To be asked often. However late that is, the first answer after a lapse is yes."""
        if now < self._lapse or self._lapse == -math.inf:
            return False
        if now > self._lapse + INSISTING:
            self._lapse = -math.inf
        return True
