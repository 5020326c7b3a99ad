"""The newest that a driver has heard from its robot. ROS's threads write it, and the driver's loop reads it."""

from __future__ import annotations

import math
import threading
from typing import NamedTuple

from .gate import LIFETIME
from .wheels import Encoder

STALE = 0.2  # s; with the time to act on it, the wheels stop within 0.3 s


class Beat(NamedTuple):
    stamp: float = -math.inf
    """By the robot's clock."""
    heard: float = -math.inf
    """By ours."""
    is_blocked: bool = False
    is_obeying: bool = False


class Frame(NamedTuple):
    jpeg: bytes = b""
    stamp: float = -math.inf
    heard: float = -math.inf


class Senses:
    """Ages are by the robot's clock, so a backlog on the network counts, and the two clocks need not agree."""

    def __init__(self) -> None:
        self.beat, self.frame, self.encoders = Beat(), Frame(), (Encoder(), Encoder())
        self.news = threading.Event()

    def age(self, stamp: float, now: float) -> float:
        beat = self.beat
        return beat.stamp + (now - beat.heard) - stamp

    def relay_trouble(self, now: float) -> str:
        if now - self.beat.heard > LIFETIME:
            return "no relay answers; start it on the robot"
        return ""

    def camera_trouble(self, now: float) -> str:
        frame = self.frame
        if now - frame.heard > STALE:
            return "no frames arrive"
        if abs(age := self.age(frame.stamp, now)) > STALE:
            return (
                "frames arrive late" if abs(age) < 5 else "the camera's clock is not the relay's; run it on the robot"
            )
        return ""

    def encoder_trouble(self, now: float) -> str:
        is_fresh = all(abs(self.age(each.stamp, now)) <= STALE for each in self.encoders)
        return "" if is_fresh else "the wheel encoders are silent; robots before the DB19 have none"
