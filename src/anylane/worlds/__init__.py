"""The simulators, and the table from which they are registered, listed and previewed."""

import inspect
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from anylane.common.errors import UserError, check_range, match_keys, match_name
from anylane.common.threads import MAX_THREADS

if TYPE_CHECKING:
    from anylane.randomization.parameters import Parameter
    from anylane.worlds.base import World

EPISODE_STEPS, RACE_STEPS, TOWN_STEPS = 500, 1000, 1000
Family = Literal["wheeled", "racing", "town"]
"""Worlds of one family share their actions, drivers and metrics."""
_SAMPLING = {"sampler", "target_success"}  # options of every world, as is `threads`


@dataclass(frozen=True)
class WorldEntry:
    """Names code as `module:attribute`, so that the table loads without Numba."""

    name: str
    gym_id: str
    summary: str
    world_class: str
    declaration: str
    episode_steps: int = EPISODE_STEPS
    family: Family = "wheeled"

    def make(self, num_envs: int, episode_steps: int | None = None, **options: Any) -> "World":
        steps = self.episode_steps if episode_steps is None else episode_steps
        world_class = resolve_name(self.world_class)
        own = inspect.signature(world_class).parameters.keys() - {"episode_steps", "options"}
        options = match_keys(options, sorted(own.union(_SAMPLING, ["threads"], world_class.more_options)), "option")
        if options.keys() & _SAMPLING == {"target_success"}:
            raise UserError("target_success would have no effect; it is for the samplers adr and doraemon")
        sampling = {name: options.pop(name) for name in _SAMPLING & options.keys()}
        check_range("threads", threads := options.pop("threads", 1), 1, MAX_THREADS)
        world = world_class(num_envs, episode_steps=steps, **options)
        world.threads = threads
        world.check_observations_fit()
        if sampling:
            world.randomize(world.randomization, **sampling)
        return world

    @property
    def parameters(self) -> "tuple[Parameter, ...]":
        return resolve_name(self.declaration)


WORLDS = {
    entry.name: entry
    for entry in (
        WorldEntry(
            "duckie",
            "anylane/Duckie-v0",
            "Lane following in Duckietown, from a camera",
            "anylane.worlds.duckie.world:DuckieWorld",
            "anylane.worlds.duckie.parameters:PARAMETERS",
        ),
        WorldEntry(
            "lane",
            "anylane/Lane-v0",
            "Lane following on random tracks, from the true state",
            "anylane.worlds.lane.world:LaneWorld",
            "anylane.worlds.lane.parameters:PARAMETERS",
        ),
        WorldEntry(
            "racing",
            "anylane/Racing-v0",
            "A lap of a random circuit, seen from above, as in CarRacing-v3",
            "anylane.worlds.racing.world:RacingWorld",
            "anylane.worlds.racing.parameters:PARAMETERS",
            RACE_STEPS,
            "racing",
        ),
        WorldEntry(
            "town",
            "anylane/Town-v0",
            "A route through traffic, seen from above, as in gym-carla",
            "anylane.worlds.town.world:TownWorld",
            "anylane.worlds.town.parameters:PARAMETERS",
            TOWN_STEPS,
            "town",
        ),
    )
}

# It needs a server, so only Gymnasium offers it. Commands reach it as the town world's official simulator.
CARLA = WorldEntry(
    "carla",
    "anylane/Carla-v0",
    "The Town world's task on a CARLA server",
    "anylane.bridges.carla.world:CarlaWorld",
    "anylane.bridges.carla.parameters:PARAMETERS",
    TOWN_STEPS,
    "town",
)


def find_environment(name: str) -> WorldEntry:
    return CARLA if name in (CARLA.name, CARLA.gym_id) else find_world(name)


def find_world(name: str) -> WorldEntry:
    """By its short name or its Gymnasium id."""
    entries = WORLDS | {entry.gym_id: entry for entry in WORLDS.values()}
    return entries[match_name(name, entries, "world")]
