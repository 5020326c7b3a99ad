import shutil
import time
from pathlib import Path

import numpy as np
import yaml

from anylane.evaluation.metrics import METRICS
from anylane.randomization.streams import episode_keys
from anylane.studies.curves import Curve
from anylane.studies.plan import make_plan
from anylane.studies.report import write_results
from anylane.studies.trials import Trial
from anylane.worlds.boxes import overlap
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


def write_study(folder, **settings):
    """A study file beside the training functions of `arms/`. Unless told otherwise, its arms are `pursuit:train`."""
    shutil.copy(Path(__file__).parent / "arms" / "pursuit.py", folder)
    usual = {"seeds": 2, "episodes": 2, "base": {"function": "pursuit:train", "observation": "state"}}
    (path := folder / "study.yaml").write_text(yaml.safe_dump(usual | settings, sort_keys=False), encoding="utf-8")
    return path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def made_up_study(folder, completions, **settings):
    """The report of runs with these nominal completions, by arm. They complete 20 less when randomized."""

    def score(completion):
        completion = float(completion)
        summaries = [
            dict.fromkeys(METRICS, completion + step) | {"offset_cm": (100 - completion) / 10} for step in (0, -5, 5)
        ]
        return {"summary": summaries[0], "endings": {}, "episodes": summaries[1:]}

    seeds = len(next(iter(completions.values())))
    arms = {arm: {"options.gain": place} for place, arm in enumerate(completions)}
    plan = make_plan(write_study(folder, seeds=seeds, arms=arms, **settings), None, {})
    steps = np.arange(101.0)
    trials = [
        Trial(
            arm,
            seed,
            None,
            {"learning.return": Curve("steps", steps, steps * value / 100)},
            {"nominal": score(value), "randomized": score(value - 20)},
        )
        for arm, values in completions.items()
        for seed, value in enumerate(values)
        if value is not None
    ]
    return write_results(folder, plan, trials)


def overlapping_vehicles(world):
    """In a Town world, the pairs that do, leaving out the ego."""
    count = 0
    for boxes, vehicles in zip(world.boxes[:, 0, world.settings.walkers :], world.cars["vehicles"], strict=True):
        first, second = (boxes[1 + each] for each in np.triu_indices(vehicles - 1, 1))
        shapes = (tuple(each[name] for name in ("cos", "sin", "half_length", "half_width")) for each in (first, second))
        is_level = abs(first["z"] - second["z"]) < 3
        count += np.sum(overlap(second["x"] - first["x"], second["y"] - first["y"], *shapes) & is_level)
    return count
