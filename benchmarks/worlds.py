"""Steps per second of each world. A table's ratios are to its first row."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from steppers import BATCH, MAP, Stepper, batched, envpool_racing, for_sb3, highway, official, resets, single

Cases = dict[str, Stepper]
_SECONDS = 1.0  # for each case in each round


def _interfaces(world: str, **options: Any) -> Cases:
    """Under all randomization."""
    options["randomization"] = "all"
    return {
        **{f"make_vec of {count:,}, all": batched(world, count, **options) for count in (1, 64, 4096)},
        f"make_sb3 of {BATCH}, all": for_sb3(world=world.lower(), **options),
        "gym.make, all": single(f"anylane/{world}-v0", **options),
        f"Resets of {BATCH}, all": resets(world, **options),
    }


def _duckie() -> Cases:
    return {
        f"The official simulator, {MAP}": official(),
        f"make_vec of {BATCH}, {MAP}": batched(map=MAP),
        f"make_vec of {BATCH}, {MAP}, all": batched(map=MAP, randomization="all"),
        f"make_vec of {BATCH}, robotarium1": batched(map="robotarium1"),
        f"make_vec of {BATCH}": batched(),
        "gym.make": single(),
        **_interfaces("Duckie"),
        f"make_vec of {BATCH}, 48 x 64, all": batched(size=(48, 64), randomization="all"),
        "make_vec of 64, 480 x 640, all": batched(count=64, size=(480, 640), randomization="all"),
        f"make_vec of {BATCH}, no frames, all": batched(randomization="all", observation="state"),
    }


def _lane() -> Cases:
    return {"The official simulator, no frames": official(has_frames=False), **_interfaces("Lane")}


def _racing() -> Cases:
    return {
        "Gymnasium's CarRacing-v3": single("CarRacing-v3"),
        "envpool of 8": envpool_racing(),
        "make_vec of 64": batched("Racing", 64),
        "gym.make": single("anylane/Racing-v0"),
        **_interfaces("Racing"),
        "make_vec of 64, 48 x 48, all": batched("Racing", 64, size=(48, 48), randomization="all"),
        "make_vec of 64, 384 x 384, all": batched("Racing", 64, size=(384, 384), randomization="all"),
    }


def _town() -> Cases:
    return {
        "highway-fast-v0, top-down": highway(),
        "make_vec of 64": batched("Town", 64, town="Town03"),
        "gym.make": single("anylane/Town-v0", town="Town03"),
        **_interfaces("Town", town="Town03"),
        "make_vec of 64, Town10HD": batched("Town", 64, town="Town10HD"),
        "make_vec of 64, a generated town": batched("Town", 64),
        "make_vec of 64, 256 x 256": batched("Town", 64, town="Town03", resolution=256),
        "gym.make, 256 x 256 with lidar": single("anylane/Town-v0", town="Town03", resolution=256, lidar=True),
    }


CASES: dict[str, Callable[[], Cases]] = {"duckie": _duckie, "lane": _lane, "racing": _racing, "town": _town}


def on_one_core(world: str, rounds: int) -> list[dict[str, Any]]:
    with _one_core():
        return _race(CASES[world](), rounds)


def on_threads(rounds: int) -> list[dict[str, Any]]:
    rows = []
    for world, count in {"Duckie": 1024, "Lane": 16_384, "Racing": 1024, "Town": 1024}.items():
        cases = {
            f"{world}, {count:,}, threads={threads}": batched(world, count, randomization="all", threads=threads)
            for threads in (1, 2)
        }
        rows += _race(cases, rounds)
    return rows


@contextmanager
def _one_core() -> Iterator[None]:
    """Threads that start meanwhile, such as the peers', stay on it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _race(cases: Cases, rounds: int) -> list[dict[str, Any]]:
    """Taking turns spreads any drift of the machine over all the cases. The first round warms up."""
    timed = [{name: _rate(step) for name, step in cases.items()} for _ in range(rounds + 1)][1:]
    rates = [statistics.median(each[name] for each in timed) for name in cases]
    return [
        {"Case": name, "Steps per second": rate, "Ratio": rate / rates[0]}
        for name, rate in zip(cases, rates, strict=True)
    ]


def _rate(step: Stepper) -> float:
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < _SECONDS:
        steps += step()
    return steps / elapsed
