"""A town as it is read or generated: its lanes' centre lines, and the shapes on its ground."""

from dataclasses import dataclass, field

import numpy as np

from anylane.common.compiled import Array

PAINTS = ("sidewalk", "parking", "road", "white", "yellow")  # from the bottom up
SIDEWALK, PARKING, ROAD, WHITE, YELLOW = range(len(PAINTS))
LONGEST_QUAD = 8.0  # m
LINE_GAP = 0.5  # between the lines of a pair
_LINE_WIDTH, _DASH, _DASH_PITCH = 0.25, 1.0, 3.0
_TOLERANCE = 0.06  # m by which a straight edge may miss a curved one


@dataclass
class Lane:
    points: Array
    """Rows of x, y and z, in the direction of travel."""
    source: int
    """The same for lanes that OpenDRIVE gives one road and lane id."""
    kerb: float = 0
    """How far to the right the road ends; 0 where nobody walks."""
    successors: list[int] = field(default_factory=list)


@dataclass
class Layout:
    lanes: list[Lane] = field(default_factory=list)
    shapes: list[tuple[int, Array]] = field(default_factory=list)
    """A paint, and quadrilaterals by their corners' x and y."""

    def add_lane(self, lane: Lane) -> int:
        self.lanes.append(lane)
        return len(self.lanes) - 1

    def add_strip(self, paint: int, left: Array, right: Array) -> None:
        """Between two edges, with as few corners as their bends need."""
        edges = np.stack([left[:, :2], right[:, :2]])
        if np.linalg.norm(edges[0] - edges[1], axis=1).max() > LONGEST_QUAD:
            self.add_strip(paint, left, (left + right) / 2)
            self.add_strip(paint, (left + right) / 2, right)
            return
        steps = np.linalg.norm(np.diff(edges, axis=1), axis=2).max(axis=0)
        bends = np.linalg.norm(np.diff(edges, 2, axis=1), axis=2).max(axis=0)
        need = np.cumsum(np.maximum(np.sqrt(np.append(bends, 0) / (8 * _TOLERANCE)), steps / (LONGEST_QUAD - 1)))
        kept = np.unique([0, *(1 + np.flatnonzero(np.diff(need.astype(int), prepend=0))), len(steps)])
        self._add_quads(paint, edges[:, kept[:-1]], edges[:, kept[1:]])

    def add_line(self, paint: int, points: Array, is_broken: bool) -> None:
        """A marking."""
        along, edges = distances(points), [beside(points, side * _LINE_WIDTH / 2) for side in (-1, 1)]
        if not is_broken:
            self.add_strip(paint, *edges)
            return
        starts = np.arange(0, along[-1] - _DASH, _DASH_PITCH)
        ends = (np.stack([at(edge[:, :2], along, starts + shift) for edge in edges]) for shift in (0, _DASH))
        self._add_quads(paint, *ends)

    def _add_quads(self, paint: int, near: Array, far: Array) -> None:
        self.shapes.append((paint, np.stack([near[0], far[0], far[1], near[1]], axis=1)))


def distances(points: Array) -> Array:
    """Of each point from the first, along the line and on the level."""
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1)))


def at(values: Array, along: Array, wanted: Array) -> Array:
    return np.column_stack([np.interp(wanted, along, column) for column in values.T])


def directions(points: Array, reach: int = 1) -> Array:
    """The cosine and sine of the heading at each point, from its neighbours that many places away."""
    places = np.arange(len(points))
    chords = points[np.minimum(places + reach, len(points) - 1), :2] - points[np.maximum(places - reach, 0), :2]
    return chords / np.maximum(np.linalg.norm(chords, axis=1, keepdims=True), 1e-9)


def beside(points: Array, right: float | Array) -> Array:
    cos, sin = directions(points).T
    return points + np.column_stack([right * sin, -right * cos, np.zeros(len(points))])
