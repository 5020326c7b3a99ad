"""What commands print."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table


def print_parameters(rows: Iterable[Mapping[str, str]]) -> None:
    for title, group in groupby(rows, lambda row: f"{row['world']}: {row['group']} parameters"):
        table = Table(Column("name", no_wrap=True), "nominal", "range", "meaning", title=title)
        print_table(table, ((r["name"], f"{r['nominal']} {r['unit']}", r["range"], r["meaning"]) for r in group))


def print_metrics(columns: Mapping[str, Any]) -> None:
    from anylane.evaluation.metrics import table_rows

    print_figures(["", *columns], table_rows(list(columns.values())))


def print_figures(columns: Sequence[str], rows: Iterable[Iterable[str]], title: str | None = None) -> None:
    """The first column names the rows."""
    figures = (Column(name, justify="right", overflow="fold") for name in columns[1:])
    print_table(Table(Column(columns[0], overflow="fold"), *figures, title=title), rows)


def print_table(table: Table, rows: Iterable[Iterable[str]]) -> None:
    table.box, table.title_justify = box.SIMPLE_HEAD, "left"
    for row in rows:
        table.add_row(*row)
    # Names stay text rather than markup, and piped rows stay on one line each.
    Console(markup=False, emoji=False, width=None if Console().is_terminal else 250).print(table)


def print_next(run: Path, world: str, randomization: Path) -> None:
    """The command that trains under those ranges: from the run's own settings, where those can take other ranges."""
    from anylane.runs.folder import Run

    recipe = found.recipe if (found := Run.find(run)) else None
    is_repeatable = (
        recipe and recipe.world == world and not (recipe.combined or recipe.fitted_to or "dataset" in recipe.data)
    )
    source = str(Run(run).config_file) if is_repeatable else world
    print("Next   ", shlex.join(["anylane", "train", source, "--randomization", str(randomization)]))
