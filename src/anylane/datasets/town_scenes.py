"""Batches of labelled scenes of the Town world, drawn on demand."""

from collections.abc import Collection

import numpy as np

from anylane.datasets.scenes import Batch, Shape, in_epoch
from anylane.randomization.streams import episode_keys
from anylane.worlds.town.survey import DECOYS, scatter
from anylane.worlds.town.world import TownWorld


class TownStream:
    """Fresh scenes without end, or `count` of them again and again. Without a town, in one generated from the seed."""

    def __init__(self, shape: Shape, town: str | None, seed: int, count: int | None = None) -> None:
        self._shape, self._seed, self.count = shape, seed, count
        place = {"town": town, "town_seed": seed, "vehicles": DECOYS, "randomization": {"traffic_density": 0}}
        self.world = TownWorld(shape.scenes, **place)  # type: ignore[arg-type]
        self.world.reset(self.world.all, self.world.keys)

    def batch(self, number: int, renderings: Collection[str]) -> Batch:
        world, number = self.world, in_epoch(number, self._shape, self.count, self._seed)
        world.keys[:] = episode_keys(np.full(world.num_envs, self._seed), number * world.num_envs + world.all)
        labels = scatter(world, np.random.default_rng([self._seed, number]))
        return Batch(labels, {each: world.render(world.all, each, self._shape.size) for each in renderings})

    def close(self) -> None:
        pass
