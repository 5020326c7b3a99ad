"""Lane geometry: the official simulator's curves, and where a pose lies on them.

A lane crosses one tile. Its frame has the origin at the tile's centre and the tile as its unit, with `f` along the
direction of entry and `r` to the right of that.
"""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device
from anylane.worlds.duckie.maps import Tile

LANE = np.dtype(
    [(name, np.float64) for name in ("x", "z", "forward_x", "forward_z", "tile_size", "length")]
    + [(name, np.int64) for name in ("curve", "next", "previous", "town")]
)

AHEAD, LEFT, RIGHT, LEFT_RETURN, RIGHT_RETURN, SIDE_RIGHT = range(6)
QUARTER_TURNS = (0, -1, 1, 1, -1, 1)  # of each shape, clockwise

# Cubic Béziers as (r, f). A bend has other curves when spelt curve_left than when spelt curve_right.
_CONTROL_POINTS = np.array(
    [
        [(0.2, -0.5), (0.2, -0.25), (0.2, 0.25), (0.2, 0.5)],
        [(0.2, -0.5), (0.2, 0.0), (0.0, 0.2), (-0.5, 0.2)],
        [(0.2, -0.5), (0.2, -0.2), (0.3, -0.2), (0.5, -0.2)],
        [(0.2, -0.5), (0.2, -0.3), (0.3, -0.2), (0.5, -0.2)],
        [(0.2, -0.5), (0.2, -0.3), (0.0, 0.3), (-0.5, 0.2)],
        [(0.2, -0.5), (0.2, -0.3), (0.2, -0.2), (0.5, -0.2)],
    ]
)
# [shape, power of t, axis]
_POWERS = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) @ _CONTROL_POINTS

_HALVINGS = 8
_SAMPLES = 2 ** (_HALVINGS + 1)
_POINTS = np.vander(np.linspace(0, 1, _SAMPLES + 1), 4, increasing=True) @ _POWERS
_TRAVELLED = np.cumsum(np.linalg.norm(np.diff(_POINTS, axis=1, prepend=_POINTS[:, :1]), axis=2), axis=1)
LENGTHS = _TRAVELLED[:, -1].copy()
# The sample at each of equally spaced distances along a shape
_SAMPLE_AT = np.array([np.interp(np.linspace(0, s[-1], 129), s, np.arange(_SAMPLES + 1)) for s in _TRAVELLED])


def route_shape(tile: Tile, direction: int) -> int:
    """The lane taken on entering `tile` towards `direction`: straight on if possible, otherwise right."""
    if direction in tile.edges:
        return AHEAD
    if tile.kind == "curve_left":
        return LEFT if direction == tile.facing else LEFT_RETURN
    if tile.kind == "curve_right":
        return RIGHT if direction == tile.facing else RIGHT_RETURN
    return SIDE_RIGHT


@device
def _curve(shape: int, t: float, axis: int) -> tuple[float, float, float]:
    """One coordinate of a shape, with its first and second derivatives."""
    a, b, c, d = _POWERS[shape, 0, axis], _POWERS[shape, 1, axis], _POWERS[shape, 2, axis], _POWERS[shape, 3, axis]
    return a + t * (b + t * (c + t * d)), b + t * (2 * c + 3 * t * d), 2 * c + 6 * t * d


@device
def _to_lane_frame(lane: Record, x: float, z: float) -> tuple[float, float]:
    east, south = (x - lane.x) / lane.tile_size, (z - lane.z) / lane.tile_size
    return south * lane.forward_x - east * lane.forward_z, east * lane.forward_x + south * lane.forward_z


@device
def _to_world_axes(lane: Record, r: float, f: float) -> tuple[float, float]:
    return f * lane.forward_x - r * lane.forward_z, f * lane.forward_z + r * lane.forward_x


@device
def follow(lanes: Array, index: int, x: float, z: float) -> int:
    """The lane of the route that (x, z) is on now, given that it was on lane `index` a moment ago."""
    if _to_lane_frame(lanes[lanes[index].next], x, z)[1] >= -0.5:
        return lanes[index].next
    if _to_lane_frame(lanes[index], x, z)[1] < -0.5 and lanes[index].previous >= 0:
        return lanes[index].previous
    return index


@device
def locate(lane: Record, x: float, z: float, heading: float) -> tuple[float, float, float, float]:
    """Distance along the lane, offset, angle and curvature. The search is the official simulator's bisection."""
    r, f = _to_lane_frame(lane, x, z)
    points = _POINTS[lane.curve]
    low, high = 0, _SAMPLES
    for _ in range(_HALVINGS):
        to_low = (points[low, 0] - r) ** 2 + (points[low, 1] - f) ** 2
        to_high = (points[high, 0] - r) ** 2 + (points[high, 1] - f) ** 2
        middle = (low + high) // 2
        low, high = (low, middle) if to_low < to_high else (middle, high)
    near_r, dr, ddr = _curve(lane.curve, (low + 1) / _SAMPLES, 0)
    near_f, df, ddf = _curve(lane.curve, (low + 1) / _SAMPLES, 1)
    pace = math.hypot(dr, df)
    along = _TRAVELLED[lane.curve, low + 1] + ((r - near_r) * dr + (f - near_f) * df) / pace
    offset = ((r - near_r) * df - (f - near_f) * dr) / pace
    tangent_x, tangent_z = _to_world_axes(lane, dr, df)
    cos, sin = math.cos(heading), math.sin(heading)
    angle = math.atan2(-cos * tangent_z - sin * tangent_x, cos * tangent_x - sin * tangent_z)
    return along * lane.tile_size, offset * lane.tile_size, angle, (dr * ddf - df * ddr) / (pace**3 * lane.tile_size)


@device
def point_on_route(lanes: Array, index: int, along: float) -> tuple[float, float, float, float]:
    """(x, z) and an unnormalized tangent, `along` metres from the start of lane `index`."""
    for _ in range(8):  # more lanes than the look-ahead can span; bounded in case the robot is far off its own
        if along <= lanes[index].length:
            break
        along -= lanes[index].length
        index = lanes[index].next
    lane = lanes[index]
    position = min(max(along / lane.length, 0.0), 1.0) * (_SAMPLE_AT.shape[1] - 1)
    below = min(int(position), _SAMPLE_AT.shape[1] - 2)
    first, second = _SAMPLE_AT[lane.curve, below], _SAMPLE_AT[lane.curve, below + 1]
    t = (first + (position - below) * (second - first)) / _SAMPLES
    r, dr, _ = _curve(lane.curve, t, 0)
    f, df, _ = _curve(lane.curve, t, 1)
    east, south = _to_world_axes(lane, r, f)
    tangent_x, tangent_z = _to_world_axes(lane, dr, df)
    return lane.x + east * lane.tile_size, lane.z + south * lane.tile_size, tangent_x, tangent_z
