"""Where a driver is tested: which world, on which maps, and what it is shown there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anylane.bridges import match_simulator
from anylane.bridges.duckietown import THESIS_MAPS, MapName, OfficialDuckieWorld, check_official
from anylane.common.compiled import Array
from anylane.common.errors import UserError, match_name
from anylane.driver.file import DriverFile
from anylane.randomization.settings import Layers, Randomization
from anylane.randomization.streams import derive_seed, episode_keys
from anylane.worlds import EPISODE_STEPS, find_world
from anylane.worlds.base import World, checked_size
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.views import RENDERINGS
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.lane.world import LaneWorld

# Apart from the towns and episodes that small seeds give, which are the ones that users train on
HELD_OUT_TOWNS = derive_seed(0, "evaluation towns")

_OFFICIAL_PROCESSES = 4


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
        world = find_world(world or (file.world if file and not has_towns else "duckie")).name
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
        world = "duckie" if is_official else world
        ranges = Randomization(find_world(world).parameters).overlay(randomization)
        ranges.check_effect()
        if is_official:
            check_official(ranges)
        for each in maps:
            load_map(each)  # a mistake in the last one should not wait for the others to be driven
        maps = maps or THESIS_MAPS * is_official
        return cls(world, is_official, maps, town_seed, ranges, observation, size and checked_size(size))

    def by_map(self) -> dict[str, "Course"]:
        return {str(each): replace(self, maps=(each,)) for each in self.maps} or {"generated": self}

    def check_episodes(self, episodes: int) -> None:
        if episodes < len(self.maps):
            raise UserError(
                f"{episodes} episode(s) cannot cover {len(self.maps)} maps; raise --episodes, or name a --map"
            )

    def open(self, count: int, size: tuple[int, int], episode_steps: int = EPISODE_STEPS) -> World:
        """Its action is the two duties. `size` is of the frames, unless the course has its own."""
        options: dict[str, Any] = {"randomization": self.ranges, "action": "wheels", "episode_steps": episode_steps}
        if self.world == "lane":
            return LaneWorld(count, **options)
        options |= {"observation": self.observation, "size": self.size or size}
        if self.is_official:
            return OfficialDuckieWorld(min(count, os.cpu_count() or 1, _OFFICIAL_PROCESSES), map=self.maps, **options)
        town_seed = HELD_OUT_TOWNS if self.town_seed is None else self.town_seed
        return DuckieWorld(count, map=self.maps or None, town_seed=town_seed, **options)


def held_out_keys(seed: int, episodes: int) -> Array:
    return episode_keys(np.full(episodes, derive_seed(seed, "evaluation")), np.arange(episodes))
