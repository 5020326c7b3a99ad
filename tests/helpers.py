import numpy as np

from anylane.randomization.streams import episode_keys
from anylane.worlds.duckie.maps import EAST, NORTH, SOUTH, WEST, Start, Tile, Town
from anylane.worlds.duckie.world import DuckieWorld

TILE = 0.585
CENTRED = {"start_offset": 0, "start_angle": 0}

RING_YAML = """\
tile_size: 0.585
tiles:
- [curve_left/W, straight/W, curve_left/N]
- [straight/S, grass, straight/N]
- [curve_left/S, straight/E, curve_left/E]
"""


def ring(length=3, things=(), pose=None):
    """A loop of `length` x 3 tiles. Its bottom row's eastbound lane is at z = 2.7 tiles."""
    middle = length - 2
    tiles = (
        (Tile("curve_left", WEST), *[Tile("straight", WEST)] * middle, Tile("curve_left", NORTH)),
        (Tile("straight", SOUTH), *[Tile("grass")] * middle, Tile("straight", NORTH)),
        (Tile("curve_left", SOUTH), *[Tile("straight", EAST)] * middle, Tile("curve_left", EAST)),
    )
    start = pose and Start((int(pose[0] // TILE), int(pose[1] // TILE)), pose)
    return Town("ring", tiles, tuple(things), start=start)


def on_straight(offset=0.0, angle=0.0, things=(), **options):
    """One robot heading east at x = 1.5 tiles, with a long straight ahead."""
    return started(map=ring(14, things, (1.5 * TILE, 2.7 * TILE + offset, -angle)), **options)


def started(count=1, seed=0, **options):
    world = DuckieWorld(count, **options)
    world.reset(world.all, episode_keys(seed + world.all))
    return world


def hold(world, action, steps):
    """Rewards of holding one action, as [step, environment]."""
    actions = np.tile(action, (world.num_envs, 1))
    return np.array([world.step(world.all, actions)[0] for _ in range(steps)])


def pursue(state):
    """A fair driver for `observation="state"`: aim at the third look-ahead point, and damp the turn."""
    return 0.75 * np.arctan2(state[..., 10], state[..., 9]) + 0.1 * state[..., 4]
