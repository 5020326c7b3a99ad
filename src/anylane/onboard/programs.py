"""What a drive does while it is allowed to move."""

from __future__ import annotations

from abc import ABC, abstractmethod

from .gate import STOP
from .pilot import Pilot
from .senses import Frame, Senses


class Program(ABC):
    is_finished = False
    prompt = "Ready."
    """For the user, while it waits for a go."""

    @abstractmethod
    def trouble(self, senses: Senses, now: float) -> str:
        """Why it cannot drive by these senses, if it cannot."""

    @abstractmethod
    def begin(self, senses: Senses, now: float) -> bool:
        """On a go. Returns whether that sets the robot moving."""

    @abstractmethod
    def duties(self, senses: Senses, now: float) -> tuple[float, float]:
        """Raises `BadFrameError` for a trouble that may pass."""

    def used(self) -> tuple[Frame, list[float]]:
        """The frame behind the last duties, and the lane that was seen in it."""
        return Frame(), []


class Following(Program):
    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._frame, self._duties = pilot, Frame(), STOP

    def trouble(self, senses: Senses, now: float) -> str:
        return senses.camera_trouble(now) or senses.encoder_trouble(now) * self._pilot.needs_encoders

    def begin(self, senses: Senses, now: float) -> bool:
        self._pilot.reset()
        self._frame = Frame()
        return True

    def duties(self, senses: Senses, now: float) -> tuple[float, float]:
        if (frame := senses.frame) is not self._frame:
            left, right = senses.encoders
            self._duties = self._pilot.steer(frame.jpeg, frame.stamp, (left.rate, right.rate))
            self._frame = frame
        return self._duties

    def used(self) -> tuple[Frame, list[float]]:
        return self._frame, self._pilot.lane
