"""A town as the kernels see it.

Lanes are of two kinds. On a *road*, a vehicle can touch only those ahead of and behind it. A *passage* leads from one
road to another, through all that lies between. Passages that can touch each other make a junction.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from anylane.common.compiled import Array, Record, inlined

SPACING = 0.5  # m between points, at most
CLEARANCE = 3.0  # of height, past which things pass over each other
GAP = 7.0  # between the centres of vehicles in a queue
LEAD_IN = 7  # m before a passage, over which its limits reach back
BRAKING = 3.0  # m/s², that traffic plans with

POINT = np.dtype(
    [(name, np.float32) for name in ("x", "y", "z", "cos", "sin", "top_speed", "kerb")] + [("source", np.int32)]
)
LANE = np.dtype(
    [(name, np.float64) for name in ("length", "per_metre")]
    # `usual_next` is the ego's route. A lane `is_endless` if there is a way on from it for ever.
    + [(name, np.int32) for name in ("first_point", "points", "first_next", "nexts", "usual_next", "is_endless")]
    # A road has the junction -1, and room for so many vehicles.
    + [(name, np.int32) for name in ("junction", "room", "row", "column")]
)
SLOT = np.dtype([("lane", np.int64), ("along", np.float64)])


class Network(NamedTuple):
    points: Array
    lanes: Array
    pairs: Array
    """At the row of one passage plus the column of another in its junction: where their limits start, or -1."""
    limits: Array
    """For each metre of the second, how far along the first a vehicle may go while another is there."""
    slots: Array
    """Where vehicles start."""
    starts: Array
    """The slots at which the ego does."""


def on_lane(lanes: Array, points: Any) -> tuple[Any, Any]:
    """The lanes of the points with these numbers, and how far along them they are."""
    own = np.searchsorted(lanes["first_point"], points, "right") - 1
    return own, (points - lanes["first_point"][own]) / lanes["per_metre"][own]


@inlined
def point_before(lane: Record, along: float) -> int:
    return lane.first_point + min(max(int(along * lane.per_metre), 0), lane.points - 1)


@inlined
def pose_at(points: Array, lane: Record, along: float) -> tuple[float, float, float, float, float]:
    """x, y, z, cosine and sine. Past its ends, a lane goes on straight."""
    index = point_before(lane, along)
    point, rest = points[index], along - (index - lane.first_point) / lane.per_metre
    return point.x + rest * point.cos, point.y + rest * point.sin, point.z, point.cos, point.sin


@inlined
def stopping_speed(distance: float, dt: float) -> float:
    """The most from which a vehicle stops within that distance, if it brakes from the next step on."""
    return math.sqrt(2 * BRAKING * max(distance, 0.0) + (BRAKING * dt) ** 2) - BRAKING * dt
