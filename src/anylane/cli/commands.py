"""One function for each command. Their signatures and docstrings are the flags and the help."""

import json as json_module
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro
from rich import box
from rich.console import Console
from rich.table import Column, Table

from anylane.cli.flags import OutFlag, RandomizationFlag, given, optional_flags, unless_given
from anylane.control.settings import ControlSettings
from anylane.perception.settings import PerceptionSettings
from anylane.runs.catalogue import catalogue
from anylane.runs.recipes import Preset

PerceptionFlags, ControlFlags = optional_flags(PerceptionSettings), optional_flags(ControlSettings)


def train(
    recipe: Annotated[str | None, unless_given("duckie", "[RECIPE]")] = None,
    /,
    *,
    preset: Annotated[Preset | None, unless_given("quick")] = None,
    seed: Annotated[int | None, unless_given("0")] = None,
    out: OutFlag = None,
    resume: bool = False,
    randomization: RandomizationFlag,
    episodes: Annotated[int | None, unless_given("the preset's")] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    perception: PerceptionFlags,  # type: ignore[valid-type]
    control: ControlFlags,  # type: ignore[valid-type]
) -> None:
    """Train a driver, and write its run folder.

    Args:
        recipe: A name from `anylane list recipes`, or a YAML file.
        preset: The size of the networks and budgets.
        seed: The same seed on the same machine gives the same driver.
        out: The run folder.
        resume: Continue the interrupted run in --out.
        episodes: For each condition of the closing evaluation.
        device: Where the networks train.
    """
    from anylane.runs.pipeline import train

    run = train(
        recipe,
        preset=preset,
        seed=seed,
        out=out,
        resume=resume,
        randomization=randomization,
        perception=given(perception),
        control=given(control),
        episodes=episodes,
        device=device,
        progress=True,
    )
    _print_metrics({name.replace("_", " "): result["summary"] for name, result in run.metrics.items()})
    print(f"Driver  {run.driver_file}\nVideo   {run.video_file}\nReport  {run.report_file}")


def evaluate(
    run: Annotated[Path, tyro.conf.arg(metavar="RUN")],
    /,
    *,
    on: Literal["own", "official"] = "own",
    map: Annotated[tyro.conf.UseAppendAction[list[str]], tyro.conf.arg(help_behavior_hint="(may repeat)")],
    randomization: RandomizationFlag,
    episodes: int = 48,
    seed: int = 0,
    json: bool = False,
) -> None:
    """Score a driver on a fixed list of episodes, without randomization unless asked.

    Args:
        run: A run folder or a driver file.
        on: Our simulator, or the official Duckietown one.
        map: A map's file or name. Without it, generated towns, or four official maps in the official simulator.
        episodes: In all, dealt to the maps in turn.
        seed: Chooses the episodes.
        json: Print every figure, for each episode too, as JSON.
    """
    from anylane.evaluation.protocol import evaluate

    result = evaluate(run, on=on, map=map, randomization=randomization, episodes=episodes, seed=seed, progress=not json)
    if json:
        print(json_module.dumps(result.as_dict()))
        return
    _print_metrics({"all": result.summary, **(result.maps if len(result.maps) > 1 else {})})
    endings = ", ".join(f"{count} {ending.replace('_', ' ')}" for ending, count in result.endings.items())
    print(f"Simulator: {result.on}. Randomization: {result.randomization}. Endings: {endings}.")


def preview(
    world: Annotated[str, tyro.conf.arg(metavar="[WORLD]")] = "duckie",
    /,
    *,
    randomization: RandomizationFlag,
    map: Annotated[str | None, unless_given("generated towns")] = None,
    seed: int = 0,
    video: bool = False,
    out: OutFlag = None,
) -> None:
    """Draw a contact sheet of a randomization, by default all.

    Args:
        world: A name from `anylane list worlds`.
        map: A map's file or name.
        seed: Chooses the scenes.
        video: Also film the scenes being driven.
        out: The folder to write.
    """
    from anylane.reports.preview import preview

    print(*preview(world, randomization=randomization, map=map, seed=seed, video=video, out=out), sep="\n")


def list_(topic: Literal["all", "recipes", "worlds", "maps", "parameters"] = "all", /) -> None:
    """List the recipes, the worlds, the installed maps and the parameters.

    Args:
        topic: Which table.
    """
    for title, rows in catalogue().items():
        if topic not in ("all", title):
            continue
        if not rows:
            print(f"No {title} are installed.")
        elif title == "parameters":
            _print_parameters(rows)
        else:
            _print_table(Table(*rows[0], title=title), map(dict.values, rows))


def _print_parameters(rows: Iterable[Mapping[str, str]]) -> None:
    for title, group in groupby(rows, lambda row: f"{row['world']}: {row['group']} parameters"):
        table = Table(Column("name", no_wrap=True), "nominal", "range", "meaning", title=title)
        _print_table(table, ((r["name"], f"{r['nominal']} {r['unit']}", r["range"], r["meaning"]) for r in group))


def _print_metrics(columns: Mapping[str, Any]) -> None:
    from anylane.evaluation.metrics import table_rows

    table = Table("", *(Column(name, justify="right", overflow="fold") for name in columns))
    _print_table(table, table_rows(list(columns.values())))


def _print_table(table: Table, rows: Iterable[Iterable[str]]) -> None:
    table.box, table.title_justify = box.SIMPLE_HEAD, "left"
    for row in rows:
        table.add_row(*row)
    # Names stay text rather than markup, and piped rows stay on one line each.
    Console(markup=False, emoji=False, width=None if Console().is_terminal else 250).print(table)
