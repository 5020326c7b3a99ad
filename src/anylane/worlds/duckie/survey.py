"""Scenes for learning to see: robots scattered over every kind of lane, in and out of it."""

from collections.abc import Sequence

import numpy as np

from anylane.common.compiled import Array
from anylane.randomization.settings import Layers
from anylane.randomization.streams import batch_keys
from anylane.worlds.duckie.lanes import AHEAD, SIDE_RIGHT
from anylane.worlds.duckie.maps import Town
from anylane.worlds.duckie.world import DuckieWorld, generated_towns
from anylane.worlds.wheeled.columns import TURN_RATE

# Most poses are those of a fair driver. The rest reach over the kerb and across the oncoming lane, so that a driver can
# find its way back. Each pair is an offset in m and an angle in rad.
_LOST_SHARE = 0.25
_USUAL_DEVIATION, _LOST_LOW, _LOST_HIGH = (0.03, 0.17), (-0.3, -0.8), (0.18, 0.8)
_TURN_RATE_DEVIATION = 1.5  # rad/s, for motion blur


class Survey:
    def __init__(self, batch: int, randomization: Layers, seed: int, towns: Sequence[Town] = ()) -> None:
        self.world = DuckieWorld(batch, randomization=randomization, map=towns or generated_towns(seed, obstacles=True))
        self._seed = seed
        lanes = self.world.atlas.lanes
        # Straights are common and easy; turning at a T is rare and hard. Approaches count as what they lead to.
        rarity = np.select([lanes["curve"] == AHEAD, lanes["curve"] == SIDE_RIGHT], [1.0, 3.0], 2.0)
        weights = np.maximum(rarity, (rarity + rarity[lanes["next"]]) / 2)
        self._cumulative = np.cumsum(weights) / weights.sum()

    def scatter(self, number: int) -> Array:
        """Set the world to the `number`th batch of scenes, and return its labels."""
        world, batch = self.world, self.world.num_envs
        rng = np.random.default_rng([self._seed, number])
        world.reset(world.all, batch_keys(self._seed, batch, number))
        usual, lost = rng.normal(0, _USUAL_DEVIATION, (batch, 2)), rng.uniform(_LOST_LOW, _LOST_HIGH, (batch, 2))
        poses = np.where(rng.random((batch, 1)) < _LOST_SHARE, lost, usual)
        world.sampler.records["start_offset"], world.sampler.records["start_angle"] = poses.T
        world.place(world.all, np.searchsorted(self._cumulative[:-1], rng.random(batch)), rng.random(batch))
        world.robots["view_turn_rate"] = world.labels[:, TURN_RATE] = rng.normal(0, _TURN_RATE_DEVIATION, batch)
        return world.labels.copy()
