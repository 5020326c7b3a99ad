"""Times every world beside its peers, and every command. Prints tables, and writes them as JSON. For Linux."""

import argparse
import functools
import json
import os
import platform
import re
import tempfile
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import commands
import worlds

Row = dict[str, Any]
METHOD = (
    "Worlds run on one core, with random steering and their resets. The cases of a table take turns, and a figure is "
    "the median of the rounds. Threads and commands have every core. A command runs once, with its kernels compiled, "
    "and its memory is the peak of all its processes."
)


def parts(rounds: int, folder: Path) -> dict[str, Callable[[], Iterable[Row]]]:
    return {
        **{name: functools.partial(worlds.on_one_core, name, rounds) for name in worlds.CASES},
        "threads": lambda: worlds.on_threads(rounds),
        "start": lambda: commands.start_up(rounds),
        "recipes": lambda: commands.recipes(folder),
        "commands": lambda: commands.commands(folder),
        "robot": lambda: commands.robot(folder),
        "learners": commands.learners,
    }


def machine() -> dict[str, Any]:
    cpu = Path("/proc/cpuinfo").read_text()
    return {
        "processor": name[1] if (name := re.search(r"model name\s*: (.*)", cpu)) else platform.machine(),
        "features": [each for each in ("avx2", "avx512f", "avx512_bf16") if each in cpu],
        "cores": len(os.sched_getaffinity(0)),
        "python": platform.python_version(),
        **{each: version(each) for each in ("anylane", "numba", "torch")},
    }


def print_table(title: str, rows: list[Row]) -> None:
    columns = list(rows[0])[1:]
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for row in rows:
        print(f"| {row['Case']} | {' | '.join(_figure(row[each]) if each in row else '' for each in columns)} |")


def _figure(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts(0, Path()), help="by default all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, default=Path("runs", "bench.json"), help="(default: %(default)s)")
    arguments = parser.parse_args()
    figures: dict[str, Any] = {"machine": machine(), "method": METHOD, "rounds": arguments.rounds}
    print(figures["machine"], METHOD, sep="\n")
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, measure in parts(arguments.rounds, Path(folder)).items():
            if name in (arguments.part or [name]):
                figures[name] = list(measure())
                print_table(name, figures[name])
                arguments.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
