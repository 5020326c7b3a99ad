"""Routes through traffic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from anylane.bridges.carla import world as carla
from anylane.common.errors import UserError
from anylane.driver.file import DriverFile
from anylane.evaluation.courses.base import HELD_OUT_TOWNS, Course, ranges_in
from anylane.evaluation.metrics import (
    TOWN_METRICS,
    Metrics,
    measure_town,
)
from anylane.evaluation.rollout import Trajectory
from anylane.randomization.parameters import Parameter
from anylane.randomization.settings import Layers
from anylane.worlds.base import World
from anylane.worlds.town.parameters import DENSITY, THESIS
from anylane.worlds.town.roads.sources import load_town
from anylane.worlds.town.settings import RESOLUTION, VEHICLES
from anylane.worlds.town.world import TownWorld


class TownCourse(Course):
    metrics = TOWN_METRICS
    chief_metrics = ("mean_return", "return_deviation", "unharmed_pct")
    conditions: ClassVar = {"nominal": "none", "thesis_ranges": THESIS, "randomized": "all"}

    def highest(self, parameter: Parameter) -> float:
        full = [load_town(each).room / VEHICLES for each in self.maps if parameter == DENSITY]
        return min([super().highest(parameter), *full])

    def checked(self, file: DriverFile | None, randomization: Layers) -> Self:
        if self.observation != "randomized":
            raise UserError(f"the town world has no observation {self.observation}; it gives birdeye and state")
        self._check_towns()
        ranges, maps = ranges_in(self.world, randomization), self.maps
        if self.is_official:
            carla.check_official(ranges)
            maps = maps or (carla.USUAL_TOWN,)
        for each in () if self.is_official else maps:
            TownWorld(town=load_town(each), randomization=ranges)  # it refuses too much traffic
        return replace(self, maps=maps, ranges=ranges, size=self.size or (file.frame_size if file else None))

    def usual_size(self, is_for_file: bool) -> tuple[int, int]:
        return RESOLUTION, RESOLUTION

    def measure(self, trajectories: Sequence[Trajectory]) -> Metrics:
        return measure_town(trajectories)

    def _open(self, count: int, **options: Any) -> World:
        if len(self.maps) > 1:
            raise UserError("this takes one town at a time")
        town = self.maps[0] if self.maps else None
        if self.is_official:
            return carla.CarlaWorld(town=town, **self.server.model_dump(), **options)
        return TownWorld(
            count, town=town, town_seed=HELD_OUT_TOWNS if self.town_seed is None else self.town_seed, **options
        )
