"""Steps per second of `anylane/Duckie-v0` beside the official simulator, at 120 x 160, on one core, in one run."""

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

import gymnasium as gym
import numpy as np

import anylane
from anylane.bridges.duckietown_process import Server
from anylane.worlds.duckie.map_files import find_map

SIZE, MAP, BATCH = (120, 160), "loop_empty", 256
Stepper = Callable[[], int]  # takes one step, and says how many environments that was


def official() -> Stepper:
    """Called in this process, and never reset, which favours it."""
    server = Server()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        server.open(str(find_map(MAP)), SIZE, visual=False, dynamics=False)

    def step() -> int:
        server.simulator.step(np.array([0.05, -0.05]))  # turning on the spot, so that it draws every direction
        return 1

    return step


def batched(**options: str) -> Stepper:
    """Random steering, so that episodes are short and resets frequent."""
    envs, rng = gym.make_vec("anylane/Duckie-v0", num_envs=BATCH, **options), np.random.default_rng(0)
    envs.reset(seed=0)
    return lambda: len(envs.step(rng.uniform(-1, 1, (BATCH, 1)))[0])


def for_sb3(**options: str) -> Stepper:
    envs, rng = anylane.make_sb3(num_envs=BATCH, seed=0, **options), np.random.default_rng(0)
    envs.reset()
    return lambda: len(envs.step(rng.uniform(-1, 1, (BATCH, 1)))[0])


def single(**options: str) -> Stepper:
    env, rng = gym.make("anylane/Duckie-v0", **options), np.random.default_rng(0)
    env.reset(seed=0)

    def step() -> int:
        if any(env.step(rng.uniform(-1, 1, 1))[2:4]):
            env.reset()
        return 1

    return step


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
    cases = {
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
    # Taking turns spreads any drift of the machine over all the cases. The first round warms up.
    rounds = [{name: rate(step, 1.5) for name, step in cases.items()} for _ in range(arguments.rounds + 1)][1:]
    rates = {name: statistics.median(each[name] for each in rounds) for name in cases}
    print(f"One core of {figures['processor']}; medians of {arguments.rounds} rounds; batches of {BATCH}\n")
    print("| Case | Steps per second | Ratio |\n|---|---:|---:|")
    for name, value in rates.items():
        print(f"| {name} | {value:,.0f} | {value / next(iter(rates.values())):,.0f}x |")
    if arguments.json:
        arguments.json.write_text(json.dumps(figures | {"steps_per_second": rates}, indent=1))


if __name__ == "__main__":
    main()
