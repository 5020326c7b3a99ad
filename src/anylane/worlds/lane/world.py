"""The Lane world: a batch of robots, each on an endless random track."""

import numpy as np

from anylane.common.compiled import Array
from anylane.randomization.settings import Layers
from anylane.worlds import EPISODE_STEPS
from anylane.worlds.lane import motion
from anylane.worlds.lane.parameters import PARAMETERS
from anylane.worlds.lane.picture import draw_lane
from anylane.worlds.lane.track import SEGMENTS
from anylane.worlds.spaces import checked_size
from anylane.worlds.wheeled.world import WheeledWorld


class LaneWorld(WheeledWorld):
    parameters = PARAMETERS
    renderings = ("top_down",)

    def __init__(
        self,
        num_envs: int = 1,
        *,
        randomization: Layers = "none",
        action: str = "steering",
        size: tuple[int, int] = (120, 160),
        episode_steps: int = EPISODE_STEPS,
    ) -> None:
        """The arguments are described in docs/lane.md."""
        super().__init__(num_envs, randomization, episode_steps, action, motion.ROBOT)
        self.size, self.tracks = checked_size(size), np.zeros((num_envs, SEGMENTS, 2))

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"tracks": self.tracks}

    def _begin(self, envs: Array) -> None:
        motion.begin_batch(envs, *self._state())

    def _move(self, envs: Array, duties: Array) -> None:
        self._run(motion.step_batch, envs, duties, self.steps, *self._state())

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array:
        return np.stack([draw_lane(self.robots[env], self.tracks[env], size) for env in envs])

    def _state(self) -> tuple[Array, ...]:
        robots = (self.keys, self.sampler.records, self.robots, self._logs, self.tracks, self.labels, self.seen)
        return *robots, *self.sampler.rules_of("track_curvature", "segment_length")
