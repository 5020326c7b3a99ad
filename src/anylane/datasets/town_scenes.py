"""Scenes of the Town world, drawn on demand."""

import numpy as np

from anylane.common.compiled import Array
from anylane.datasets.scenes import Shape, Stream
from anylane.randomization.streams import batch_keys
from anylane.worlds.town.survey import DECOYS, scatter
from anylane.worlds.town.world import TownWorld


class TownStream(Stream):
    """Without a town, in one generated from the seed."""

    world: TownWorld

    def __init__(self, shape: Shape, town: str | None, seed: int, count: int | None = None) -> None:
        super().__init__(shape, seed, count)
        empty = {"traffic_density": 0}
        self.world = TownWorld(shape.scenes, town=town, town_seed=seed, vehicles=DECOYS, randomization=empty)
        self.world.reset(self.world.all, self.world.keys)

    def _scatter(self, number: int) -> Array:
        self.world.keys[:] = batch_keys(self._seed, self.world.num_envs, number)
        return scatter(self.world, np.random.default_rng([self._seed, number]))
