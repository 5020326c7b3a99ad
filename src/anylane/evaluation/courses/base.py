"""What the courses of all worlds have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from anylane.bridges import Server
from anylane.common.compiled import Array
from anylane.common.errors import UserError, match_name
from anylane.common.files import NameOrPath
from anylane.common.workers import job_count
from anylane.driver.file import DriverFile
from anylane.evaluation.metrics import Metric, Metrics
from anylane.evaluation.rollout import Trajectory
from anylane.randomization.parameters import Parameter
from anylane.randomization.settings import Layers, Randomization
from anylane.randomization.streams import batch_keys, derive_seed
from anylane.worlds import find_world
from anylane.worlds.base import World
from anylane.worlds.duckie.views import RENDERINGS

# Apart from the towns and episodes that small seeds give, which are the ones that users train on
HELD_OUT_TOWNS = derive_seed(0, "evaluation towns")

_OFFICIAL_PROCESSES = 4


@dataclass(frozen=True)
class Course(ABC):
    world: str
    is_official: bool
    maps: tuple[NameOrPath, ...]
    """Without any, the world makes its own roads."""
    town_seed: int | None
    ranges: Randomization
    observation: str
    size: tuple[int, int] | None
    server: Server

    metrics: ClassVar[Mapping[str, Metric]]
    chief_metrics: ClassVar[tuple[str, ...]]
    conditions: ClassVar[Mapping[str, Layers]]
    """That every run is scored under, whatever it trained under."""

    @property
    def episode_steps(self) -> int:
        return find_world(self.world).episode_steps

    def highest(self, parameter: Parameter) -> float:
        """The most that it can be here."""
        return parameter.limits[1]

    @abstractmethod
    def checked(self, file: DriverFile | None, randomization: Layers) -> Self:
        """With its ranges, and with what was left to it filled in."""

    @abstractmethod
    def usual_size(self, is_for_file: bool) -> tuple[int, int]:
        """A function expects the frames of the world's environment; a driver file takes any size."""

    @abstractmethod
    def measure(self, trajectories: Sequence[Trajectory]) -> Metrics: ...

    def open(self, count: int, size: tuple[int, int], episode_steps: int | None = None) -> World:
        """Its action is a driver file's. `size` is of the frames, unless the course has its own."""
        count = min(count, job_count(None), _OFFICIAL_PROCESSES) if self.is_official else count
        steps = episode_steps or self.episode_steps
        return self._open(count, randomization=self.ranges, episode_steps=steps, size=self.size or size)

    def by_map(self) -> dict[str, Self]:
        return {str(each): replace(self, maps=(each,)) for each in self.maps} or {"generated": self}

    def check_episodes(self, episodes: int) -> None:
        if episodes < len(self.maps):
            raise UserError(
                f"{episodes} episode(s) cannot cover {len(self.maps)} maps; raise --episodes, or name a --map"
            )

    @abstractmethod
    def _open(self, count: int, **options: Any) -> World: ...

    def _seen(self, file: DriverFile | None) -> str:
        observation = match_name(self.observation, (*RENDERINGS, "state"), "observation")
        if file and file.input == "frame" and (observation == "state" or self.world == "lane"):
            raise UserError(f"{file.path} needs frames, and here it would get the state alone")
        return "state" if self.world == "lane" or (file and file.input == "state") else observation

    def _check_towns(self) -> None:
        if self.town_seed is not None and (self.maps or self.is_official):
            raise UserError(
                "town_seed chooses generated towns, so it goes with neither a map nor the official simulator"
            )


def ranges_in(world: str, randomization: Layers) -> Randomization:
    ranges = Randomization(find_world(world).parameters).overlay(randomization)
    ranges.check_effect()
    if ranges.strength != 1 and all(ranges.dial(each) == 1 for each in ranges.parameters):
        raise UserError("strength has no effect by itself; also name what varies, for example all")
    return ranges


def held_out_keys(seed: int, episodes: int) -> Array:
    return batch_keys(derive_seed(seed, "evaluation"), episodes)
