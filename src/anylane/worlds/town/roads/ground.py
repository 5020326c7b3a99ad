"""The shapes on a town's ground, packed so that those in a view are quickly found."""

from typing import NamedTuple

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.worlds.town.roads.layout import Layout

CELL, _MOST_CELLS = 8.0, 2**24  # m
QUAD = np.dtype([*((name, np.float32) for name in ("x", "y", "radius")), ("paint", np.int32), ("corners", "f4", 8)])


class Ground(NamedTuple):
    quads: Array
    """Anticlockwise, in the order of their cells."""
    cells: Array
    """By row and column, the first of its quads. A last column ends each row."""
    corner: Array
    """x and y of the first cell."""


def pack_ground(layout: Layout) -> Ground:
    corners = np.concatenate([each for _, each in layout.shapes])
    first, second = (corners[:, 2:] - corners[:, :2]).transpose(1, 2, 0)
    corners = np.where((first[0] * second[1] < first[1] * second[0])[:, None, None], corners[:, ::-1], corners)
    quads, centres = np.zeros(len(corners), QUAD), corners.mean(axis=1)
    (quads["x"], quads["y"]), quads["corners"] = centres.T, corners.reshape(-1, 8)
    quads["radius"] = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
    quads["paint"] = np.concatenate([np.full(len(each), paint) for paint, each in layout.shapes])
    corner = centres.min(axis=0)
    column, row = ((centres - corner) // CELL).astype(int).T
    if (rows := row.max() + 1) * (columns := column.max() + 2) > _MOST_CELLS:
        raise UserError(f"it spreads over more than the limit of {_MOST_CELLS * CELL**2 / 1e6:.0f} km²")
    order = np.argsort(cells := row * columns + column, kind="stable")
    firsts = np.searchsorted(cells[order], np.arange(rows * columns)).astype(np.int32)
    return Ground(quads[order], firsts.reshape(rows, columns), corner)
