"""The manoeuvres of `drive --measure`, after section 5.2.2 of Béres (2021). Their duties are raw: no gain, no trim."""

from __future__ import annotations

from typing import NamedTuple

from .errors import UserError
from .gate import STOP
from .programs import Program
from .senses import Senses
from .wheels import Kinematics

_HOLD_GAIN, _MOST_HOLD = 4.0, 0.25  # for each m that one wheel is ahead, and at most: shares of the duty
_REST = 0.8  # s
_MOST_ROLL_ERROR = 0.25


class Manoeuvre(NamedTuple):
    left: float
    right: float
    seconds: float


def _plan() -> list[Manoeuvre]:
    """Each is undone in reverse, so that the robot stays within about a metre of its start."""
    straights = [Manoeuvre(duty, duty, seconds) for duty, seconds in ((0.2, 2), (0.35, 2), (0.5, 1.6), (0.8, 1.2))]
    lefts = [Manoeuvre(*duties, 1.4) for duties in ((0.25, 0.45), (0.25, 0.65), (0.5, 0.8))]
    turns = [each for turn in lefts for each in (turn, Manoeuvre(turn.right, turn.left, turn.seconds))]
    return [each for one in straights + turns for each in (one, Manoeuvre(-one.left, -one.right, one.seconds))]


PLAN = _plan()


class Measuring(Program):
    """The first two goes mark the ends of a roll by hand over `distance`, unless that is 0."""

    def __init__(self, kinematics: Kinematics, distance: float) -> None:
        if not (distance == 0 or 0.3 <= distance <= 20):
            raise UserError(f"the distance must be from 0.3 to 20 m, or 0 to keep the robot's radius, not {distance}")
        self.kinematics, self._distance = kinematics, distance
        self._mark: float | None = None
        self._next, self._began, self._lead = 0, 0.0, 0.0
        self._ask()

    def _ask(self, remark: str = "") -> None:
        seconds = sum(each.seconds + _REST for each in PLAN)
        if not self._distance:
            self.prompt = f"{remark}Clear a metre all round the robot. It will move for {seconds:.0f} s."
        elif self._mark is None:
            self.prompt = f"{remark}Set the robot at the start of a tape measure."
        else:
            self.prompt = f"Roll it forwards by hand for exactly {self._distance:g} m."

    def trouble(self, senses: Senses, now: float) -> str:
        return senses.encoder_trouble(now)

    def begin(self, senses: Senses, now: float) -> bool:
        if not self._distance:
            self._start(senses, now)  # after a stop, the manoeuvre that was cut short comes again
            return True
        angle, remark = sum(each.angle for each in senses.encoders) / 2, ""
        if self._mark is None:
            self._mark = angle
        else:
            counted, self._mark = abs(angle - self._mark) * self.kinematics.radius, None
            if abs(counted / self._distance - 1) > _MOST_ROLL_ERROR:
                remark = f"The encoders counted {counted:.2f} m, too far off to be right. "
            else:
                self.kinematics = self.kinematics._replace(radius=self.kinematics.radius * self._distance / counted)
                self._distance, remark = 0, f"The wheels' radius is {self.kinematics.radius:.4f} m. "
        self._ask(remark)
        return False

    def _start(self, senses: Senses, now: float) -> None:
        self._began, self._lead = now, self._left_lead(senses)

    def _left_lead(self, senses: Senses) -> float:
        return (senses.encoders[0].angle - senses.encoders[1].angle) * self.kinematics.radius

    def duties(self, senses: Senses, now: float) -> tuple[float, float]:
        left, right, seconds = PLAN[self._next]
        if now - self._began < _REST:
            self._lead = self._left_lead(senses)
            return STOP
        if now - self._began < _REST + seconds:
            hold = max(-_MOST_HOLD, min(_HOLD_GAIN * (self._left_lead(senses) - self._lead), _MOST_HOLD))
            return (left - hold * abs(left), right + hold * abs(right)) if left == right else (left, right)
        if self._next + 1 < len(PLAN):
            self._next += 1
            self._start(senses, now)
        self.is_finished = now - self._began > 2 * _REST + seconds
        return STOP
