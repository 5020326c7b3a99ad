"""Lane following."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from anylane.bridges import duckietown
from anylane.common.errors import UserError
from anylane.driver.file import DriverFile
from anylane.evaluation.courses.base import HELD_OUT_TOWNS, Course, ranges_in
from anylane.evaluation.metrics import (
    LANE_METRICS,
    Metrics,
    measure,
)
from anylane.evaluation.rollout import Trajectory
from anylane.randomization.settings import Layers
from anylane.worlds.base import World
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.lane.world import LaneWorld

_CAMERA_SIZE, _OFFICIAL_CAMERA_SIZE = (120, 160), (240, 320)  # the official simulator aliases at the smaller


class LaneCourse(Course):
    metrics = LANE_METRICS
    chief_metrics = ("completion_pct", "progress_speed_m_s", "offset_cm")
    conditions: ClassVar = {"nominal": "none", "half_speed": {"speed_scale": 0.5}, "randomized": "all"}

    def checked(self, file: DriverFile | None, randomization: Layers) -> Self:
        observation, maps = self._seen(file), self.maps
        if self.world == "lane" and (maps or self.town_seed is not None) and not self.is_official:
            raise UserError("the lane world makes its own tracks; maps and towns are in the duckie world")
        self._check_towns()
        ranges = ranges_in(world := "duckie" if self.is_official else self.world, randomization)
        if self.is_official:
            duckietown.check_official(ranges)
            maps = maps or duckietown.THESIS_MAPS
        for each in maps:
            load_map(each)  # a mistake in the last one should not wait for the others to be driven
        return replace(self, world=world, maps=maps, ranges=ranges, observation=observation)

    def usual_size(self, is_for_file: bool) -> tuple[int, int]:
        return _OFFICIAL_CAMERA_SIZE if self.is_official and is_for_file else _CAMERA_SIZE

    def measure(self, trajectories: Sequence[Trajectory]) -> Metrics:
        return measure(trajectories, self.episode_steps)

    def _open(self, count: int, **options: Any) -> World:
        if self.world == "lane":
            return LaneWorld(count, action="wheels", **options)
        options |= {"action": "wheels", "observation": self.observation}
        if self.is_official:
            return duckietown.OfficialDuckieWorld(count, map=self.maps, **options)
        town_seed = HELD_OUT_TOWNS if self.town_seed is None else self.town_seed
        return DuckieWorld(count, map=self.maps or None, town_seed=town_seed, **options)
