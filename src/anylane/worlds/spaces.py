"""Checks of what worlds are given, and the parts of what they give."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError, check_range

MAX_SIDE = 1920
type Observations = Any  # an array, or arrays by name


def each_part(observations: Observations, change: Callable[[Array], Any]) -> Observations:
    if isinstance(observations, dict):
        return {name: change(part) for name, part in observations.items()}
    return change(observations)


def one_by_one(observations: Observations) -> list[Observations]:
    if isinstance(observations, dict):
        return [dict(zip(observations, parts, strict=True)) for parts in zip(*observations.values(), strict=True)]
    return list(observations)


def check_actions(actions: Any, rows: int, size: int, limits: float | Array = 1) -> Array:
    """Actions as a float matrix, clipped to either side."""
    try:
        matrix = np.asarray(actions, np.float64)
    except (TypeError, ValueError):
        raise UserError(f"an action must be numbers, not {actions!r:.60}") from None
    if matrix.shape != (rows, size) and not (size == 1 and matrix.shape == (rows,)):
        raise UserError(f"expected {size} number(s) for each of {rows} environment(s), got the shape {matrix.shape}")
    matrix = matrix.reshape(rows, size)
    if not np.isfinite(matrix).all():
        env = int(np.isfinite(matrix).all(axis=1).argmin())
        raise UserError(f"the action {matrix[env].tolist()} of environment {env} is not finite")
    return np.minimum(np.maximum(matrix, -limits), limits, order="C")


def check_choices(actions: Any, rows: int, count: int) -> Array:
    """Discrete actions as a vector of indices."""
    chosen = np.asarray(actions, None if isinstance(actions, np.ndarray) else object).reshape(-1)
    if len(chosen) != rows or not np.isin(chosen, range(count)).all():
        raise UserError(f"expected one of 0 to {count - 1} for each of {rows} environment(s), not {actions!r:.60}")
    return chosen.astype(np.int64)


def checked_size(size: Sequence[int]) -> tuple[int, int]:
    if not isinstance(size, Sequence) or len(size) != 2:
        raise UserError(f"size must be (height, width), not {size!r}")
    for name, side in zip(("height", "width"), size, strict=True):
        check_range(f"the frame's {name}", side, 8, MAX_SIDE)
    return int(size[0]), int(size[1])
