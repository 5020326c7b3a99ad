"""Each world with every parameter at either of its limits. Run as a script, it drives them all."""

import numpy as np

from anylane.randomization.streams import episode_keys
from anylane.worlds import find_world


def _begun(name, count, **options):
    entry = find_world(name)
    extremes = {each.name: {"choice": [*each.limits, each.nominal]} for each in entry.parameters}
    world = entry.make(count, randomization=extremes, **options)
    world.reset(world.all, episode_keys(world.all))
    return world


def _drive(world, steps):
    """Also past the episodes' ends, and then from new beginnings. Returns which had ended."""
    rng, space = np.random.default_rng(0), world.action_space
    for step in range(steps):
        wild = rng.uniform(np.maximum(space.low, -0.3), space.high, (world.num_envs, *space.shape))
        actions = np.where((world.all % 4 == 3)[:, None], np.reshape(world.fair_actions(), wild.shape), wild)
        reward, terminated, _ = world.step(world.all, actions)
        assert np.isfinite([*reward, *world.labels.flat]).all()
        if step % 50 == 0:
            world.observe(world.all)
            for rendering in world.renderings:
                world.render(world.all[:32], rendering)
    world.reset(world.all, episode_keys(world.all + 1000))
    return terminated


def drive_duckie():
    world = _begun("duckie", 96, action="wheels", size=(21, 35))
    world.robots["x"][:8] += [-1e6, -50, -3, 3, 50, 1e3, 1e6, 1e12]
    assert _drive(world, 300)[[0, 1, 4, 5, 6, 7]].all()


if __name__ == "__main__":
    drive_duckie()
    _drive(_begun("lane", 96), 600)
    _drive(_begun("racing", 48, size=(37, 37)), 1100)
    _drive(_begun("town", 24, vehicles=60, walkers=10, lidar=True, past_steps=2, resolution=37), 1100)
