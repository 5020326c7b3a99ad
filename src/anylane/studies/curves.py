"""The training curves of a study's runs, and their mean over seeds."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anylane.common.compiled import Array
from anylane.studies.statistics import half_width

_MOST_POINTS = 60
_RANGE_ENDS = (":low", ":high")  # of adaptive ranges, which each run's own report draws


class Curve(NamedTuple):
    unit: str
    """What `amounts` count, such as steps."""
    amounts: Array
    values: Array


def read_curves(folder: Path) -> dict[str, Curve]:
    """Named `FILE.KEY`, from each `FILE.jsonl`. A point is a line whose first value is the amount of training.

    Other lines are a user's own log.
    """
    curves: dict[str, Curve] = {}
    for file in sorted(folder.glob("*.jsonl")):
        columns: dict[str, list[tuple[float, float]]] = {}
        for line in file.read_bytes().splitlines():
            try:
                (first, amount), *rest = json.loads(line).items()
                unit, amount = first, float(amount)
            except (ValueError, TypeError, AttributeError):
                continue
            for name, value in rest:
                if isinstance(value, int | float) and math.isfinite(value) and not name.endswith(_RANGE_ENDS):
                    columns.setdefault(name, []).append((amount, value))
        curves |= {f"{file.stem}.{name}": Curve(unit, *np.array(sorted(points)).T) for name, points in columns.items()}
    return curves


def band(curves: Sequence[Curve]) -> tuple[Array, Array, Array]:
    """Amounts, the mean and the half-width of its interval, as far as every run got. Long curves are binned."""
    shortest = min(curves, key=lambda curve: curve.amounts[-1])
    rows = np.array([shortest.amounts, *(np.interp(shortest.amounts, each.amounts, each.values) for each in curves)])
    bins = np.array_split(rows, min(_MOST_POINTS, rows.shape[1]), axis=1)
    amounts, *runs = np.column_stack([each.mean(axis=1) for each in bins])
    return amounts, np.mean(runs, axis=0), half_width(np.array(runs)) if len(runs) > 1 else np.zeros_like(amounts)
