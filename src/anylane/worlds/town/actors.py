"""What is kept of everything that moves."""

import numpy as np

from anylane.common.compiled import Record, inlined
from anylane.worlds.boxes import overlap
from anylane.worlds.town.roads.network import CLEARANCE

# The walkers' come first, then the ego's and the other vehicles'.
BOX = np.dtype(
    [(name, np.float32) for name in ("x", "y", "z", "cos", "sin", "half_length", "half_width")] + [("source", np.int32)]
)
# The first is the ego's.
VEHICLE = np.dtype(
    [(name, np.float64) for name in ("along", "speed", "cruise", "safe_speed")]
    # The passage that it is in or will take next, or -1; and its place in the order there, or 0 before it has one
    + [(name, np.int32) for name in ("lane", "passage", "ticket", "forks")]
    # Links of a step's lists: one more than the index of another in its lane, and of another ticket for its junction
    + [(name, np.int32) for name in ("lane_mate", "rival")]
)
WALKER = np.dtype(
    [(name, np.float64) for name in ("along", "right", "pace")] + [("lane", np.int32), ("crossing", np.int32)]
)
WALKER_HALF_SIDE, WALKER_HEIGHT = 0.35, 1.8


@inlined
def put(box: Record, pose: tuple[float, float, float, float, float]) -> None:
    box.x, box.y, box.z, box.cos, box.sin = pose


@inlined
def seen_from(box: Record, x: float, y: float) -> tuple[float, float]:
    """Forward and right."""
    east, north = x - box.x, y - box.y
    return east * box.cos + north * box.sin, east * box.sin - north * box.cos


@inlined
def touch(box: Record, other: Record) -> bool:
    east, north = other.x - box.x, other.y - box.y
    if east * east + north * north > 100 or abs(other.z - box.z) >= CLEARANCE:
        return False
    first = box.cos, box.sin, box.half_length, box.half_width
    return overlap(east, north, first, (other.cos, other.sin, other.half_length, other.half_width))
