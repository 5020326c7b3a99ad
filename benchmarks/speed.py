"""Steps per second of our worlds beside their outside counterparts, on one core, in one run."""

import argparse
import contextlib
import io
import json
import os
import platform
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import anylane
from anylane.bridges.duckietown_process import Server
from anylane.worlds.duckie.map_files import find_map

SIZE, MAP, BATCH = (120, 160), "loop_empty", 256
ACTIONS = {1: ([-1], [1]), 2: ([0, -0.1], [2, 0.1]), 3: ([-0.1, 0, 0], [0.1, 0.5, 0])}  # by their size
Stepper = Callable[[], int]  # takes one step, and says how many environments that was


def official(has_frames: bool = True) -> Stepper:
    """Called in this process, and never reset, which favours it."""
    server = Server()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        server.open(str(find_map(MAP)), SIZE, visual=False, dynamics=False)
    if not has_frames:
        server.simulator.render_obs = lambda: None

    def step() -> int:
        server.simulator.step(np.array([0.05, -0.05]))  # turning on the spot, so that it draws every direction
        return 1

    return step


def actions(space: gym.Space[Any], *count: int) -> Callable[[], np.ndarray]:
    """Random steering, so that episodes are short and resets frequent. A car also has some gas, and never brakes."""
    if isinstance(space, gym.spaces.Discrete):
        return space.sample
    rng, (low, high) = np.random.default_rng(0), ACTIONS[space.shape[0]]
    return lambda: rng.uniform(low, high, (*count, len(low)))


def batched(world: str = "Duckie", count: int = BATCH, **options: Any) -> Stepper:
    envs = gym.make_vec(f"anylane/{world}-v0", num_envs=count, **options)
    envs.reset(seed=0)
    act = actions(envs.single_action_space, count)
    return lambda: len(envs.step(act())[1])


def for_sb3(**options: Any) -> Stepper:
    envs = anylane.make_sb3(num_envs=BATCH, seed=0, **options)
    envs.reset()
    act = actions(envs.action_space, BATCH)
    return lambda: len(envs.step(act())[1])


def single(name: str = "anylane/Duckie-v0", **options: Any) -> Stepper:
    env = gym.make(name, **options)
    env.reset(seed=0)
    act = actions(env.action_space)

    def step() -> int:
        if any(env.step(act())[2:4]):
            env.reset()
        return 1

    return step


def duckie_cases() -> dict[str, Stepper]:
    return {
        f"official simulator, {MAP}": official(),
        f"make_vec, {MAP}, none": batched(map=MAP),
        f"make_vec, {MAP}, all": batched(map=MAP, randomization="all"),
        "make_vec, generated towns, none": batched(),
        "make_vec, generated towns, all": batched(randomization="all"),
        "make_sb3, generated towns, all": for_sb3(randomization="all"),
        "gym.make, generated towns, none": single(),
        "gym.make, generated towns, all": single(randomization="all"),
        "make_vec, no frames, all": batched(randomization="all", observation="state"),
    }


def lane_cases() -> dict[str, Stepper]:
    return {
        "official simulator without frames": official(has_frames=False),
        **{f"make_vec of {count:,}": batched("Lane", count, randomization="all") for count in (4096, BATCH, 65_536)},
        f"make_sb3 of {BATCH}": for_sb3(world="lane", randomization="all"),
        "gym.make": single("anylane/Lane-v0", randomization="all"),
    }


def racing_cases() -> dict[str, Stepper]:
    return {
        "Gymnasium's CarRacing-v3": single("CarRacing-v3"),
        **{f"make_vec, {name}": batched("Racing", 64, randomization=name) for name in ("none", "gymnasium", "all")},
        "make_sb3, all": for_sb3(world="racing", randomization="all"),
        "gym.make, all": single("anylane/Racing-v0", randomization="all"),
        "make_vec, no frames, all": batched("Racing", randomization="all", observation="state"),
    }


def town_cases() -> dict[str, Stepper]:
    view = {
        "type": "GrayscaleObservation",
        "observation_shape": (64, 64),
        "stack_size": 1,
        "weights": [0.3, 0.59, 0.11],
    }
    return {
        "highway-fast-v0, top-down": single("highway_env:highway-fast-v0", config={"observation": view}),
        **{f"make_vec, {town or 'generated'}": batched("Town", 64, town=town) for town in ("Town03", "Town05", None)},
        "make_vec, Town03, all": batched("Town", 64, town="Town03", randomization="all"),
        "make_sb3, Town03": for_sb3(world="town", town="Town03"),
        "gym.make, Town03": single("anylane/Town-v0", town="Town03"),
        "gym.make, Town03, 256 x 256 with lidar": single("anylane/Town-v0", town="Town03", resolution=256, lidar=True),
    }


CASES = {"duckie": duckie_cases, "lane": lane_cases, "racing": racing_cases, "town": town_cases}


def race(cases: dict[str, Stepper], rounds: int) -> dict[str, float]:
    """Taking turns spreads any drift of the machine over all the cases. The first round warms up."""
    rates = [{name: rate(step, 1.5) for name, step in cases.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(each[name] for each in rates) for name in cases}


def rate(step: Stepper, seconds: float) -> float:
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        steps += step()
    return steps / elapsed


def processor() -> str:
    with contextlib.suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", action="append", choices=CASES, help="by default all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--train", action="store_true", help="also time the default training, on every core")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    figures: dict[str, object] = {"processor": processor()}
    if arguments.train:
        with tempfile.TemporaryDirectory() as folder:
            anylane.train(preset="smoke", out=Path(folder, "compile"))
            start = time.perf_counter()
            anylane.train(out=Path(folder, "run"))
            figures["train_seconds"] = time.perf_counter() - start
        print(f"anylane.train(): {figures['train_seconds']:.0f} s on {os.cpu_count()} cores\n")

    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(f"One core of {figures['processor']}; medians of {arguments.rounds} rounds")
    rates = {}
    for world in arguments.world or CASES:
        rates[world] = race(CASES[world](), arguments.rounds)
        print(f"\n| Case ({world}) | Steps per second | Ratio |\n|---|---:|---:|")
        for name, value in rates[world].items():
            print(f"| {name} | {value:,.0f} | {value / next(iter(rates[world].values())):,.0f}x |")
    if arguments.json:
        arguments.json.write_text(json.dumps(figures | {"steps_per_second": rates}, indent=1))


if __name__ == "__main__":
    main()
