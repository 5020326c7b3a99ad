"""Batches of labelled scenes of the Racing world, drawn on demand by our simulator or by Gymnasium's."""

from collections.abc import Collection

import numpy as np

from anylane.bridges.car_racing import OfficialRaceCamera, check_official_race
from anylane.datasets.scenes import Batch, Shape, in_epoch
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import episode_keys
from anylane.worlds.racing.survey import scatter
from anylane.worlds.racing.world import RacingWorld

_BATCHES_ON_TRACKS = 16  # laying a track takes longer than drawing a frame


class RaceStream:
    """Fresh scenes without end, or `count` of them again and again."""

    def __init__(self, shape: Shape, ranges: Randomization, seed: int, on: str, count: int | None = None) -> None:
        self._shape, self._seed, self.count, self._laid = shape, seed, count, -1
        self.world = RacingWorld(
            shape.scenes, randomization=check_official_race(ranges) if on == "official" else ranges
        )
        self._camera = OfficialRaceCamera() if on == "official" else None

    def batch(self, number: int, renderings: Collection[str]) -> Batch:
        world, number = self.world, in_epoch(number, self._shape, self.count, self._seed)
        if (first := number - number % _BATCHES_ON_TRACKS) != self._laid:
            world.reset(world.all, self._keys(first))
            if self._camera:
                self._camera.lay(world)
            self._laid = first
        world.keys[:] = self._keys(number)
        world.sampler.draw_episode(world.all, world.keys)
        labels = scatter(world, np.random.default_rng([self._seed, number]))
        if self._camera:
            return Batch(labels, dict.fromkeys(renderings, self._shape.fit(self._camera.draw(world))))
        return Batch(labels, {each: world.render(world.all, each, self._shape.size) for each in renderings})

    def close(self) -> None:
        if self._camera:
            self._camera.close()

    def _keys(self, number: int) -> np.ndarray:
        count = self.world.num_envs
        return episode_keys(np.full(count, self._seed), number * count + self.world.all)
