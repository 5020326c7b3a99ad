"""Where a driver is tested: which world, on which maps, and what it is shown there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anylane.bridges import match_simulator
from anylane.bridges.car_racing import OfficialRacingWorld, check_official_race
from anylane.bridges.duckietown import THESIS_MAPS, MapName, OfficialDuckieWorld, check_official
from anylane.common.compiled import Array
from anylane.common.errors import UserError, match_name
from anylane.driver.file import DriverFile
from anylane.evaluation.metrics import Metrics, measure, measure_race
from anylane.evaluation.rollout import Trajectory
from anylane.randomization.settings import Layers, Randomization
from anylane.randomization.streams import derive_seed, episode_keys
from anylane.worlds import find_world
from anylane.worlds.base import World, checked_size
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.views import RENDERINGS
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.lane.world import LaneWorld
from anylane.worlds.racing.world import SIZE, RacingWorld

# Apart from the towns and episodes that small seeds give, which are the ones that users train on
HELD_OUT_TOWNS = derive_seed(0, "evaluation towns")

_OFFICIAL_PROCESSES = 4
_CAMERA_SIZE, _OFFICIAL_CAMERA_SIZE = (120, 160), (240, 320)  # the official simulator aliases at the smaller


@dataclass(frozen=True)
class Course:
    world: str
    is_official: bool
    maps: tuple[MapName, ...]
    """Without any, the world makes its own roads."""
    town_seed: int | None
    ranges: Randomization
    observation: str
    size: tuple[int, int] | None

    @classmethod
    def of(
        cls,
        file: DriverFile | None,
        *,
        world: str | None = None,
        on: str = "own",
        map: MapName | Sequence[MapName] | None = None,
        town_seed: int | None = None,
        randomization: Layers = "none",
        observation: str = "randomized",
        size: tuple[int, int] | None = None,
    ) -> "Course":
        """Refuses what could not be driven. By default a file drives in its own world, and a function in Duckie."""
        is_official = match_simulator(on) == "official"
        maps = (map,) if isinstance(map, str | os.PathLike) else tuple(dict.fromkeys(map or ()))
        has_towns = is_official or bool(maps) or town_seed is not None
        is_racing = file is not None and file.world == "racing"
        world = find_world(world or (file.world if file and (is_racing or not has_towns) else "duckie")).name
        if file and is_racing != (world == "racing"):
            raise UserError(f"{file.path} is a driver for the {file.world} world, and cannot drive in {world}")
        if world == "racing" and (maps or town_seed is not None):
            raise UserError("the racing world makes its own tracks; maps and towns are in the duckie world")
        observation = match_name(observation, (*RENDERINGS, "state"), "observation")
        if file and file.input == "frame" and (observation == "state" or world == "lane"):
            raise UserError(f"{file.path} needs frames, and here it would get the state alone")
        if world == "lane" and has_towns and not is_official:
            raise UserError("the lane world makes its own tracks; maps and towns are in the duckie world")
        if town_seed is not None and (maps or is_official):
            raise UserError(
                "town_seed chooses generated towns, so it goes with neither a map nor the official simulator"
            )
        if world == "lane" or (file and file.input == "state"):
            observation = "state"
        world = "duckie" if is_official and world == "lane" else world
        ranges = Randomization(find_world(world).parameters).overlay(randomization)
        ranges.check_effect()
        if is_official and world == "racing":
            ranges = check_official_race(ranges)
        elif is_official:
            check_official(ranges)
            maps = maps or THESIS_MAPS
        for each in maps:
            load_map(each)  # a mistake in the last one should not wait for the others to be driven
        return cls(world, is_official, maps, town_seed, ranges, observation, size and checked_size(size))

    @property
    def episode_steps(self) -> int:
        return find_world(self.world).episode_steps

    def usual_size(self, is_for_file: bool) -> tuple[int, int]:
        """A function expects the frames of the world's environment; a driver file takes any size."""
        if self.world == "racing":
            return SIZE
        return _OFFICIAL_CAMERA_SIZE if self.is_official and is_for_file else _CAMERA_SIZE

    def measure(self, trajectories: Sequence[Trajectory]) -> Metrics:
        return measure_race(trajectories) if self.world == "racing" else measure(trajectories, self.episode_steps)

    def by_map(self) -> dict[str, "Course"]:
        return {str(each): replace(self, maps=(each,)) for each in self.maps} or {"generated": self}

    def check_episodes(self, episodes: int) -> None:
        if episodes < len(self.maps):
            raise UserError(
                f"{episodes} episode(s) cannot cover {len(self.maps)} maps; raise --episodes, or name a --map"
            )

    def open(self, count: int, size: tuple[int, int], episode_steps: int | None = None) -> World:
        """Its action is a driver file's. `size` is of the frames, unless the course has its own."""
        options: dict[str, Any] = {"randomization": self.ranges, "episode_steps": episode_steps or self.episode_steps}
        if self.world == "lane":
            return LaneWorld(count, action="wheels", **options)
        options |= {"observation": self.observation, "size": self.size or size}
        if self.is_official:
            count = min(count, os.cpu_count() or 1, _OFFICIAL_PROCESSES)
        if self.world == "racing":
            return (OfficialRacingWorld if self.is_official else RacingWorld)(count, **options)
        options["action"] = "wheels"
        if self.is_official:
            return OfficialDuckieWorld(count, map=self.maps, **options)
        town_seed = HELD_OUT_TOWNS if self.town_seed is None else self.town_seed
        return DuckieWorld(count, map=self.maps or None, town_seed=town_seed, **options)


def held_out_keys(seed: int, episodes: int) -> Array:
    return episode_keys(np.full(episodes, derive_seed(seed, "evaluation")), np.arange(episodes))
