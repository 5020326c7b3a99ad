"""The simulators, and the table from which they are registered, listed and previewed."""

import inspect
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from anylane.common.errors import match_keys, match_name

if TYPE_CHECKING:
    from anylane.randomization.parameters import Parameter
    from anylane.worlds.base import World

EPISODE_STEPS = 500


@dataclass(frozen=True)
class WorldEntry:
    """Names code as `module:attribute`, so that the table loads without Numba."""

    name: str
    gym_id: str
    summary: str
    world_class: str
    declaration: str
    episode_steps: int = EPISODE_STEPS

    def make(self, num_envs: int, episode_steps: int | None = None, **options: Any) -> "World":
        steps = self.episode_steps if episode_steps is None else episode_steps
        world_class = resolve_name(self.world_class)
        known = inspect.signature(world_class).parameters.keys() - {"num_envs", "episode_steps"}
        return world_class(num_envs, episode_steps=steps, **match_keys(options, sorted(known), "option"))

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
    )
}


def find_world(name: str) -> WorldEntry:
    """By its short name or its Gymnasium id."""
    entries = WORLDS | {entry.gym_id: entry for entry in WORLDS.values()}
    return entries[match_name(name, entries, "world")]
