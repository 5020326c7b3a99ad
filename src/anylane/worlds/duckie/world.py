"""The Duckie world: a batch of robots, each in a town."""

import math
import os
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from gymnasium import spaces

from anylane.common.compiled import Array
from anylane.common.documents import listed
from anylane.common.errors import UserError, check_seed, match_name
from anylane.randomization.settings import Layers
from anylane.worlds import EPISODE_STEPS
from anylane.worlds.duckie import motion
from anylane.worlds.duckie.atlas import Atlas
from anylane.worlds.duckie.generator import generate_town
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.maps import Town
from anylane.worlds.duckie.parameters import PARAMETERS
from anylane.worlds.duckie.views import RENDERINGS, Renderer
from anylane.worlds.spaces import checked_size
from anylane.worlds.wheeled.world import WheeledWorld

type Map = str | os.PathLike[str] | Town

TOWNS = 64  # generated for each `town_seed`


def generated_towns(town_seed: int, obstacles: bool = False) -> list[Town]:
    check_seed(town_seed, "town_seed")
    return [generate_town(int(town_seed) * TOWNS + number, obstacles) for number in range(TOWNS)]


class DuckieWorld(WheeledWorld):
    parameters = PARAMETERS
    renderings = RENDERINGS

    def __init__(
        self,
        num_envs: int = 1,
        *,
        randomization: Layers = "none",
        map: Map | Sequence[Map] | None = None,
        town_seed: int = 0,
        action: str = "steering",
        observation: str = "randomized",
        size: tuple[int, int] = (120, 160),
        episode_steps: int = EPISODE_STEPS,
    ) -> None:
        """The arguments are described in docs/duckie.md."""
        super().__init__(num_envs, randomization, episode_steps, action, motion.ROBOT, motion.LOG_COLUMNS)
        self.size = checked_size(size)
        self._observation = match_name(observation, (*RENDERINGS, "state"), "observation")
        if self._observation != "state":
            self.observation_space = spaces.Box(0, 255, (*self.size, 3), np.uint8)

        maps = generated_towns(town_seed) if map is None else listed(map)
        if not maps:
            raise UserError("the list of maps is empty")
        self.atlas = Atlas([each if isinstance(each, Town) else load_map(each) for each in maps])
        _check_start_poses(self.atlas)
        self._renderer = Renderer(self.atlas)

        self._frames = np.zeros(num_envs, np.int64)

    def place(self, envs: Array, lanes: Array, shares: Array) -> None:
        """Restart robots at a share of the way along lanes of the atlas, at their drawn start offset and angle."""
        arrays = (self.sampler.records, self.robots, self._logs, self.labels, self.atlas.towns, self.atlas.lanes)
        motion.place_batch(envs, lanes, shares, *arrays)
        self.seen[envs], self._frames[envs] = self.labels[envs], 0

    def observe(self, envs: Array) -> Array:
        if self._observation == "state":
            return super().observe(envs)
        return self._draw(envs, self._observation, self.size)

    def truth(self) -> dict[str, Array]:
        robots = self.robots.copy()
        heading = math.pi - (math.pi - robots["heading"]) % math.tau
        return super().truth() | {"x": robots["x"], "z": robots["z"], "heading": heading, "town": robots["town"]}

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"frames": self._frames}

    def _begin(self, envs: Array) -> None:
        self._begin_in(envs, self.atlas.towns)

    def _begin_in(self, envs: Array, towns: Array) -> None:
        lanes, shares = np.empty(len(envs), np.int64), np.empty(len(envs))
        motion.choose_starts(envs, self.keys, towns, self.atlas.starts, lanes, shares)
        self.place(envs, lanes, shares)

    def _move(self, envs: Array, duties: Array) -> None:
        counters = (self.keys, self.steps, self._frames)
        state = (self.sampler.records, self.robots, self._logs, self.labels, self.seen)
        self._run(motion.step_batch, envs, duties, *counters, *state, *self.atlas.arrays)
        self.sampler.draw_step("visual", envs, self.keys, self._frames)

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array:
        return self._draw_below(envs, rendering, size, 0)

    def _draw_below(self, envs: Array, rendering: str, size: tuple[int, int], top: int) -> Array:
        self.require_reset()
        scene = (self.sampler.records, self.robots, self.keys, self._frames)
        return self._renderer.draw(rendering, envs, *scene, size, top, self.gpu, self.threads)


def _check_start_poses(atlas: Atlas) -> None:
    for source, town in zip(atlas.sources, atlas.towns.view(np.recarray), strict=True):
        if source.start and source.start.pose:
            robot = SimpleNamespace(x=town.start_x, z=town.start_z, heading=town.start_heading)
            if motion.collides(robot, town, atlas.things.view(np.recarray)):
                raise UserError(
                    f"{source.name}: the map is blocked: an object stands on the start at {source.start.tile}"
                )
