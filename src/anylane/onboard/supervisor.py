"""When a robot may move. It knows no ROS and no clock, so that every rule can be tested by itself."""

from __future__ import annotations

import math

from .gate import STOP
from .pilot import BadFrameError, BadOutputError
from .programs import Program
from .senses import Senses

PATIENCE = 1.0  # s of trouble after which only a go starts the robot again
_ECHO = 0.3  # s for the relay to confirm the first request


class Supervisor:
    """Any trouble gives zeros at once. One that soon passes, as hiccups of WiFi do, is only a pause."""

    def __init__(self, program: Program, senses: Senses) -> None:
        self._program, self._senses = program, senses
        self.is_going = False
        self.trouble = self.stop_cause = ""
        self._last_good = self._began = -math.inf

    @property
    def status(self) -> str:
        if self.is_going:
            return f"Paused: {self.trouble}." if self.trouble else "Driving."
        stopped = f"Stopped: {self.stop_cause}. " * (self.stop_cause not in ("", self.trouble))
        return stopped + (f"Waiting: {self.trouble}." if self.trouble else f"{self._program.prompt} Then say go.")

    def go(self, now: float) -> None:
        """One that comes too early is forgotten, and does not start the robot later."""
        if not self.is_going and not self._find_trouble(now):
            self.is_going, self._last_good, self.stop_cause = self._program.begin(self._senses, now), now, ""
            self._began = now

    def stop(self, cause: str) -> None:
        if self.is_going:
            self.is_going, self.stop_cause = False, cause

    def duties(self, now: float) -> tuple[float, float]:
        if now - self._last_good > PATIENCE or self._senses.beat.is_blocked:
            self.stop(self.trouble or self._find_trouble(now) or "the driver was held up")
        self.trouble = self._find_trouble(now)
        if self.is_going and not self.trouble:
            try:
                duties = self._program.duties(self._senses, now)
            except BadFrameError:
                self.trouble = "a frame cannot be decoded"
            except BadOutputError:
                self.stop("the driver's output is not two finite duties")
            else:
                self._last_good = now
                return duties
        return STOP

    def _find_trouble(self, now: float) -> str:
        senses = self._senses
        blocked = "the emergency stop holds" * senses.beat.is_blocked
        is_unheard = self.is_going and now - self._began > _ECHO and not senses.beat.is_obeying
        unheard = "commands do not reach the relay in time; check the network, and ROS_IP here" * is_unheard
        return senses.relay_trouble(now) or blocked or unheard or self._program.trouble(senses, now)
