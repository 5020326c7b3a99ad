"""Races."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from anylane.bridges import car_racing
from anylane.common.errors import UserError
from anylane.driver.file import DriverFile
from anylane.evaluation.courses.base import Course, ranges_in
from anylane.evaluation.metrics import (
    RACE_METRICS,
    Metrics,
    measure_race,
)
from anylane.evaluation.rollout import Trajectory
from anylane.randomization.settings import Layers
from anylane.worlds.base import World
from anylane.worlds.racing.parameters import GYMNASIUM
from anylane.worlds.racing.world import SIZE, RacingWorld


class RaceCourse(Course):
    metrics = RACE_METRICS
    chief_metrics = ("score", "tiles_pct")
    conditions: ClassVar = {"nominal": "none", "random_colours": GYMNASIUM, "randomized": "all"}

    def checked(self, file: DriverFile | None, randomization: Layers) -> Self:
        if self.maps or self.town_seed is not None:
            raise UserError("the racing world makes its own tracks; maps and towns are in the duckie world")
        observation, ranges = self._seen(file), ranges_in(self.world, randomization)
        ranges = car_racing.check_official(ranges) if self.is_official else ranges
        return replace(self, ranges=ranges, observation=observation)

    def usual_size(self, is_for_file: bool) -> tuple[int, int]:
        return SIZE

    def measure(self, trajectories: Sequence[Trajectory]) -> Metrics:
        return measure_race(trajectories)

    def _open(self, count: int, **options: Any) -> World:
        world = car_racing.OfficialRacingWorld if self.is_official else RacingWorld
        return world(count, observation=self.observation, **options)
