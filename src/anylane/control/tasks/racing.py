"""Laps of the Racing world."""

import math

import numpy as np

from anylane.common.compiled import Array
from anylane.control.tasks.scored import ScoredTask
from anylane.worlds.racing import columns, race
from anylane.worlds.racing.estimate import MEANS, SCALES
from anylane.worlds.racing.world import RacingWorld

_LOST = 20.0  # units from the track's centre
# Offsets. A tile that is missed costs far more than any line gains, so the price begins before the last wheel is off.
_SAFE, _LAST_WHEEL = 6.0, 8.0
_FULL_PAY = 100.0  # units/s of progress, which is the top speed


class RacingTask(ScoredTask):
    """In the tuned style, a car that is lost has failed, and a lap's end, which it cannot see, is a time-out."""

    world: RacingWorld
    truth_size = columns.LABELS

    def _paid(self, earned: Array) -> Array:
        if self.settings.off_road is None:
            most, speeds = self.settings.paid_speed, self.world.labels[:, columns.SPEED]
            return np.minimum(earned, earned * most / speeds.clip(min=most)) if most else earned
        cars, over = self.world.cars, (abs(self.world.labels[:, columns.OFFSET]) - _SAFE) / (_LAST_WHEEL - _SAFE)
        progress = (cars["on_road"] != 0) * cars["progress_speed"] / _FULL_PAY
        return progress - self.settings.off_road * over.clip(0, 1.2) ** 2

    def _failed(self, terminated: Array) -> Array:
        if self.settings.style != "tuned":
            return terminated
        is_lost = abs(self.world.labels[:, columns.OFFSET]) > _LOST
        if self.settings.off_road is None:
            # Used tiles look like fresh ones, so a car that has spun round would seem none the worse for it.
            is_lost |= abs(self.world.labels[:, columns.ANGLE]) > math.pi / 2
        self.world.cars["ending"][is_lost] = race.LOST
        return self.world.terminated() & ~self.world.succeeded()

    def _figures(self, failed: Array) -> dict[str, Array]:
        is_off = self.world.cars["on_road"] == 0
        return {"speed_units_s": self.world.labels[:, columns.SPEED], "off_road_pct": 100 * is_off}

    def _truth(self, rows: Array | slice) -> Array:
        return (self.world.labels[rows] - MEANS) / SCALES
