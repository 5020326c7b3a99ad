"""Scenes of the Racing world, drawn on demand by our simulator or by Gymnasium's."""

import numpy as np

from anylane.bridges.car_racing import OfficialRaceCamera, check_official
from anylane.common.compiled import Array
from anylane.datasets.scenes import Shape, Stream
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import batch_keys
from anylane.worlds.racing.survey import scatter
from anylane.worlds.racing.world import RacingWorld

_BATCHES_ON_TRACKS = 16  # laying a track takes longer than drawing a frame


class RaceStream(Stream):
    world: RacingWorld

    def __init__(self, shape: Shape, ranges: Randomization, seed: int, on: str, count: int | None = None) -> None:
        super().__init__(shape, seed, count)
        self.world = RacingWorld(shape.scenes, randomization=check_official(ranges) if on == "official" else ranges)
        self._camera, self._laid = OfficialRaceCamera() if on == "official" else None, -1

    def close(self) -> None:
        if self._camera:
            self._camera.close()

    def _scatter(self, number: int) -> Array:
        world = self.world
        if (first := number - number % _BATCHES_ON_TRACKS) != self._laid:
            world.reset(world.all, batch_keys(self._seed, world.num_envs, first))
            if self._camera:
                self._camera.lay(world)
            self._laid = first
        world.keys[:] = batch_keys(self._seed, world.num_envs, number)
        world.sampler.draw_episode(world.all, world.keys)
        return scatter(world, np.random.default_rng([self._seed, number]))

    def _draw(self, rendering: str) -> Array:
        return self._shape.fit(self._camera.draw(self.world)) if self._camera else super()._draw(rendering)
