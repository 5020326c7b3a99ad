"""`anylane.evaluate`: the same seeded episodes for every driver."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from anylane.bridges import Simulator, match_simulator
from anylane.bridges.duckietown import THESIS_MAPS, MapName, OfficialDuckieWorld, check_official
from anylane.common.compiled import Array
from anylane.common.errors import UserError, check_range
from anylane.common.progress import progress_bars
from anylane.evaluation.metrics import Metrics, measure
from anylane.evaluation.policies import Driving, FilePolicy, make_policy
from anylane.evaluation.rollout import Trajectory, drive
from anylane.randomization.settings import Layers, Randomization
from anylane.randomization.streams import derive_seed, episode_keys
from anylane.worlds import EPISODE_STEPS
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.world import DuckieWorld, checked_size

# Apart from the towns and episodes that small seeds give, which are the ones that users train on
HELD_OUT_TOWNS = derive_seed(0, "evaluation towns")

_OFFICIAL_SIZE = (240, 320)  # it aliases when it draws at 120 x 160
_OFFICIAL_PROCESSES = 4


@dataclass(frozen=True)
class Evaluation:
    on: str
    randomization: str
    seed: int
    summary: Metrics
    endings: dict[str, int]
    """How many episodes ended in each way."""
    maps: dict[str, Metrics]
    episodes: list[dict[str, Any]]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    driver: Driving,
    *,
    on: Simulator = "own",
    map: MapName | Sequence[MapName] | None = None,
    town_seed: int | None = None,
    randomization: Layers = "none",
    episodes: int = 48,
    seed: int = 0,
    observation: str = "randomized",
    size: tuple[int, int] | None = None,
    batch: int = 16,
    progress: bool = False,
) -> Evaluation:
    """Score a run, a driver file or a function from an observation to an action.

    Episodes are dealt to the maps in turn. Without a map, our world uses generated towns that no training has seen,
    and the official simulator the four maps of Béres (2021). `town_seed`, `observation` and `size` are as for the
    environment. `batch` changes the speed and nothing else.
    """
    is_official, maps, wanted = check_test(on, map, town_seed, randomization, episodes, seed, size)
    check_range("batch", batch, 1, 4096)
    policy = make_policy(driver, observation)
    # A function expects the frames of `anylane/Duckie-v0`; a driver file takes any size.
    size = size or (_OFFICIAL_SIZE if is_official and isinstance(policy, FilePolicy) else (120, 160))
    keys = held_out_keys(seed, episodes)

    def run(place: MapName | None, numbers: range) -> Iterator[Trajectory]:
        count = min(batch, policy.most_envs, len(numbers))
        options: dict[str, Any] = {
            "map": place,
            "town_seed": HELD_OUT_TOWNS if town_seed is None else town_seed,
            "randomization": wanted,
            "action": "wheels",
            "observation": observation,
            "size": size,
        }
        with closing(_world(is_official, count, options)) as world:
            for trajectory in drive(world, policy, keys[numbers]):
                trajectory.number = numbers[trajectory.number]
                yield trajectory

    done: list[Trajectory] = []
    with progress_bars(progress) as bars:
        bar = bars.add_task("Evaluating", total=episodes)
        for index, place in enumerate(maps):
            for trajectory in run(place, range(index, episodes, len(maps))):
                done.append(trajectory)
                bars.advance(bar)

    done.sort(key=lambda trajectory: trajectory.number)
    names = ["generated" if place is None else str(place) for place in maps]
    return Evaluation(
        on="official" if is_official else "own",
        randomization=str(wanted),
        seed=int(seed),
        summary=measure(done, EPISODE_STEPS),
        endings=dict(Counter(trajectory.ending for trajectory in done).most_common()),
        maps={name: measure(done[index :: len(maps)], EPISODE_STEPS) for index, name in enumerate(names)},
        episodes=[
            {"map": names[each.number % len(maps)], "ending": each.ending, **measure([each], EPISODE_STEPS)}
            for each in done
        ],
    )


def check_test(
    on: str,
    map: MapName | Sequence[MapName] | None,
    town_seed: int | None,
    randomization: Layers,
    episodes: int,
    seed: int,
    size: tuple[int, int] | None,
) -> tuple[bool, Sequence[MapName | None], Randomization]:
    """Refuses what could not be driven. Returns whether the simulator is the official one, the maps and the ranges."""
    is_official = match_simulator(on) == "official"
    check_range("episodes", episodes, 1, 10**6)
    check_range("seed", seed, 0, 2**63)
    if size is not None:
        checked_size(size)
    wanted = Randomization(DuckieWorld.parameters).overlay(randomization)
    wanted.check_effect()
    if is_official:
        check_official(wanted)
    maps = _maps(map, is_official)
    if town_seed is not None and maps != [None]:
        raise UserError("town_seed chooses generated towns, so it goes with neither a map nor the official simulator")
    if episodes < len(maps):
        raise UserError(f"{episodes} episode(s) cannot cover {len(maps)} maps; raise --episodes, or name a --map")
    return is_official, maps, wanted


def held_out_keys(seed: int, episodes: int) -> Array:
    return episode_keys(np.full(episodes, derive_seed(seed, "evaluation")), np.arange(episodes))


def _maps(given: MapName | Sequence[MapName] | None, is_official: bool) -> Sequence[MapName | None]:
    if not given:
        return THESIS_MAPS if is_official else [None]
    maps = [given] if isinstance(given, str | os.PathLike) else list(dict.fromkeys(given))
    for each in maps:
        load_map(each)  # a mistake in the last one should not wait for the others to be driven
    return maps


def _world(is_official: bool, count: int, options: dict[str, Any]) -> DuckieWorld:
    if not is_official:
        return DuckieWorld(count, **options)
    return OfficialDuckieWorld(min(count, os.cpu_count() or 1, _OFFICIAL_PROCESSES), **options)
