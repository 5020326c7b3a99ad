"""Scenes for learning to see: cars scattered on and beside their tracks, with any readings on their instruments."""

import numpy as np

from anylane.common.compiled import Array
from anylane.worlds.racing import race
from anylane.worlds.racing.car import DT, WHEEL_RADIUS
from anylane.worlds.racing.track import MOST_TILES, TOUCHED
from anylane.worlds.racing.world import RacingWorld

# A racing line uses the whole road. The rest are off it, so that a driver can find its way back. Each pair is an offset
# and an angle.
_LOST_SHARE, _USUAL_DEVIATION, _LOST_REACH = 0.2, (4.5, 0.3), (18, 1.2)
_OPENING_SHARE = 0.08  # in the first second, near the start and before the view has zoomed in
_SECOND_LAP_SHARE = 0.1  # with every tile touched


def scatter(world: RacingWorld, rng: np.random.Generator) -> Array:
    """On the tracks that the world has. Returns the labels."""
    count, cars, drawn = world.num_envs, world.cars, world.sampler.records
    usual, lost = rng.normal(0, _USUAL_DEVIATION, (count, 2)), _LOST_REACH * rng.uniform(-1, 1, (count, 2))
    time = np.where(rng.random(count) < _OPENING_SHARE, rng.uniform(DT, 1, count), 1)
    poses = np.where(rng.random((count, 1)) < _LOST_SHARE, lost, usual) * time[:, None] ** 2
    drawn["start_offset"], drawn["start_angle"] = poses.T
    drawn["start_speed"] = rng.uniform(0, 100, count)
    world.place(world.all, rng.random(count) * np.where(time < 1, 0.03 * time**2, 1))

    cars["time"], cars["tally"] = time, rng.uniform(0, 940, count)
    cars["turn_rate"], cars["wheel_angle"] = rng.normal(0, 2, count), rng.normal(0, 0.15, count).clip(-0.42, 0.42)
    cars["spins"] = np.maximum(cars["spins"] + rng.normal(0, 20 / WHEEL_RADIUS, (count, 2)).repeat(2, axis=1), 0)
    passed = np.where(rng.random(count) < _SECOND_LAP_SHARE, MOST_TILES, cars["place"])
    world.tracks[..., TOUCHED] += np.arange(MOST_TILES) < passed[:, None]
    race.label_batch(world.all, cars, world.tracks, world.labels)
    return world.labels.copy()
