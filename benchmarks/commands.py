"""Time and peak memory of the commands, as a user runs them, on every core."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import psutil
from PIL import Image

import anylane

Row = dict[str, Any]
_FIRST_FRAME = "import anylane, gymnasium; gymnasium.make('anylane/Duckie-v0').reset()"
_PILOT = """
import pathlib, sys, time
from onboard.model import Model
from onboard.pilot import Pilot
from onboard.wheels import Kinematics

pilot, times = Pilot(Model("driver.onnx"), Kinematics(), 0.5), []
for number, file in enumerate(10 * sorted(pathlib.Path(sys.argv[1]).iterdir())):
    jpeg, start = file.read_bytes(), time.perf_counter()
    pilot.steer(jpeg, number / 30)
    times.append(time.perf_counter() - start)
print(sorted(times)[len(times) // 2], sorted(times)[len(times) * 99 // 100])
"""
_LEARNERS = ("ppo", "ppo-discrete", "ppo-recurrent", "a2c", "sac", "td3", "dqn")
_RECIPES = ("duckie", "lane", "racing", "town --town Town03")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def start_up(rounds: int) -> Iterator[Row]:
    _python("-c", _FIRST_FRAME)
    cases = {"anylane --help": ("-m", "anylane", "--help"), "The first frame": ("-c", _FIRST_FRAME)}
    for name, arguments in cases.items():
        yield {"Case": name, "Seconds": statistics.median(_python(*arguments).seconds for _ in range(rounds))}
    with tempfile.TemporaryDirectory() as empty:
        yield {"Case": "The same, compiling", "Seconds": _python("-c", _FIRST_FRAME, NUMBA_CACHE_DIR=empty).seconds}


def recipes(folder: Path) -> Iterator[Row]:
    for recipe in _RECIPES:
        yield _row(f"train {recipe}", _train(recipe, folder))


def commands(folder: Path) -> Iterator[Row]:
    """On the default driver. Each runs at a usual size, and at ten times that."""
    quoted = shlex.quote(str(_default_run(folder)))
    _anylane("collect --scenes 10")  # to compile
    yield _at_both_sizes("collect --scenes {}", 2000)
    yield _at_both_sizes("evaluate {run} --randomization all --episodes {}", 24, run=quoted)
    yield _at_both_sizes("stress {run} --parameter camera_pitch --episodes {}", 12, run=quoted)
    costs = [_anylane(f"replay {quoted} {shlex.quote(str(_footage(folder, count)))}") for count in (200, 2000)]
    yield _row("replay, 200 JPEGs of 640 x 480", *costs)
    yield _row("export", _anylane(f"export {quoted}"))
    yield _row("combine, which writes a driver file, a video and a report", _anylane(f"combine {quoted} {quoted}"))


def robot(folder: Path) -> Iterator[Row]:
    """The exported folder's own code, which uses one thread."""
    exported = anylane.export(_default_run(folder), out=folder / "exported")
    cost = _python("-c", f"import os; os.chdir({str(exported)!r}){_PILOT}", str(_footage(folder, 200)))
    median, slowest = (1000 * float(each) for each in cost.printed.split())
    yield {"Case": "640 x 480 JPEG to duties", "Median (ms)": median, "99% (ms)": slowest, "MB": cost.megabytes}


def learners() -> Iterator[Row]:
    _anylane("train enc --preset smoke")  # to compile
    for learner in _LEARNERS:
        yield _at_both_sizes(f"train enc --learner {learner} --control.steps {{}}", 25_000)


def _default_run(folder: Path) -> Path:
    if not (run := folder / "duckie").exists():
        _train("duckie", folder)
    return run


def _train(recipe: str, folder: Path) -> Cost:
    _anylane(f"train {recipe} --preset smoke")  # to compile
    return _anylane(f"train {recipe} --out {shlex.quote(str(folder / recipe.split()[0]))}")


def _footage(folder: Path, count: int) -> Path:
    (footage := folder / f"footage-{count}").mkdir(exist_ok=True)
    env = gym.make("anylane/Duckie-v0", size=(480, 640), randomization="visual")
    for number in range(count):
        Image.fromarray(env.reset(seed=number)[0]).save(footage / f"{number}.jpg", quality=90)
    return footage


def _at_both_sizes(line: str, usual: int, run: str = "") -> Row:
    return _row(line.format(usual, run="RUN"), *(_anylane(line.format(size, run=run)) for size in (usual, 10 * usual)))


def _row(name: str, usual: Cost, tenfold: Cost | None = None) -> Row:
    larger = {"Seconds at 10x": tenfold.seconds, "MB at 10x": tenfold.megabytes} if tenfold else {}
    return {"Case": name, "Seconds": usual.seconds, "MB": usual.megabytes, **larger}


def _anylane(line: str) -> Cost:
    return _python("-m", "anylane", *shlex.split(line))


def _python(*arguments: str, **variables: str) -> Cost:
    """Memory is that of the process and its children together, looked at five times a second."""
    sizes, ended = [0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                sizes.append(sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))

    with tempfile.TemporaryDirectory() as folder:
        start, options = time.perf_counter(), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = psutil.Popen([sys.executable, *arguments], cwd=folder, env=os.environ | variables, **options)
        threading.Thread(target=watch, daemon=True).start()
        printed, seconds = process.communicate()[0], time.perf_counter() - start
        ended.set()
    if process.returncode:
        sys.exit(f"{shlex.join(arguments)} failed:\n{printed}")
    return Cost(seconds, max(sizes) / 1e6, printed)
