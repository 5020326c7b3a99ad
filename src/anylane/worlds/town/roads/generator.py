"""Towns from a seed: a crooked grid of streets, with bends, a roundabout, an overpass and dead ends."""

import math
from dataclasses import dataclass, field
from itertools import pairwise, permutations, product

import numpy as np

from anylane.common.compiled import Array
from anylane.worlds.town.roads.layout import (
    LINE_GAP,
    PARKING,
    ROAD,
    SIDEWALK,
    WHITE,
    YELLOW,
    Lane,
    Layout,
    beside,
    distances,
)

_SIDE, _BLOCK, _SHIFT = 5, 105.0, 13.0  # crossings each way; m between them; m by which one may be off the grid
_WIDTH, _SHOULDER, _PARKING, _SIDEWALK = 3.5, 0.4, 2.4, 3.0
_CORNER, _BEND = 8.0, 22.0  # from a crossing's lanes to where its streets begin
_RING, _RING_REACH, _RING_SWEEP = 17.0, 31.0, math.radians(36)
_BRIDGE, _DEAD_END = 6.5, 45.0
_WAYS = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)], float)

Place = tuple[int, int]


@dataclass
class _Arm:
    """A street's end at a crossing. Its lanes are listed from the middle outwards."""

    lanes: int
    arriving: list[int] = field(default_factory=list)
    leaving: list[int] = field(default_factory=list)


@dataclass
class _Crossing:
    centre: Array
    kind: str = "plain"
    arms: dict[int, _Arm] = field(default_factory=dict)

    def port(self, way: int) -> Array:
        reach = _WIDTH * max(arm.lanes for arm in self.arms.values()) + (_CORNER if len(self.arms) > 2 else _BEND)
        height = _BRIDGE * (self.kind == "overpass" and way % 2)
        return self.centre + _WAYS[way] * (_RING_REACH if self.kind == "roundabout" else reach) + (0, 0, height)


def generate(seed: int) -> tuple[Layout, Array]:
    """A layout, and x and y of the start of its roundabout task and then of the goals."""
    rng, layout = np.random.default_rng(seed), Layout()
    grid = {
        (i, j): _Crossing(np.append(_BLOCK * np.array([i, j]) + rng.uniform(-_SHIFT, _SHIFT, 2), 0))
        for i, j in product(range(_SIDE), repeat=2)
    }
    widths = rng.choice([1, 2], (2, _SIDE), p=(0.55, 0.45))  # of the rows, and of the columns
    (i, j), bridged = map(tuple, 1 + np.column_stack([rng.permutation(_SIDE - 2)[:2] for _ in "ij"]))
    circle, grid[bridged].kind, widths[0, j], widths[1, i] = grid[i, j], "overpass", 1, 1
    circle.kind = "roundabout"
    streets = _streets(grid, rng)
    for place, way, other in streets:
        grid[place].arms[way], grid[other].arms[way + 2] = (_Arm(widths[way, place[1 - way]]) for _ in range(2))
    spare = [(place, way) for place, each in grid.items() for way in range(4) if way not in each.arms]
    stubs = [spare[each] for each in rng.choice(len(spare), 2, replace=False)]
    for place, way in stubs:
        grid[place].arms[way] = _Arm(1)

    for place, way, other in streets:
        middle = _curve(grid[place].port(way), _WAYS[way], grid[other].port(way + 2), _WAYS[way])
        _lay_street(layout, middle, grid[place].arms[way], grid[other].arms[way + 2], rng.random() < 0.3)
    for place, way in stubs:
        start = grid[place].port(way)
        _lay_street(
            layout, np.linspace(start, start + _DEAD_END * _WAYS[way], 90), grid[place].arms[way], _Arm(1), False
        )
    for crossing in grid.values():
        (_lay_roundabout if crossing is circle else _lay_crossing)(layout, crossing)
    start = layout.lanes[circle.arms[0].arriving[0]].points[-50]
    # Not the way back, which the car passes within a goal's reach as it comes
    goals = (layout.lanes[arm.leaving[0]].points[15] for way, arm in circle.arms.items() if way)
    return layout, np.array([start, *goals])[:, :2]


def _streets(grid: dict[Place, _Crossing], rng: np.random.Generator) -> list[tuple[Place, int, Place]]:
    """Eastwards or northwards. The rim stays whole and a crossing loses one at most, so all stay joined."""
    streets, thinned = [], {place for place, each in grid.items() if each.kind != "plain"}
    for (i, j), way in product(grid, (0, 1)):
        if (other := (i + 1 - way, j + way)) in grid:
            if 0 < (j, i)[way] < _SIDE - 1 and rng.random() < 0.25 and thinned.isdisjoint([(i, j), other]):
                thinned |= {(i, j), other}
            else:
                streets.append(((i, j), way, other))
    return streets


def _curve(start: Array, leaving: Array, end: Array, arriving: Array) -> Array:
    """A Bézier curve, which is close to an arc where one would fit."""
    chord, turn = np.linalg.norm(end - start), math.acos(min(float(leaving @ arriving), 1))
    handle = chord / (3 * math.cos(turn / 4) ** 2)
    controls = np.array([start, start + handle * leaving, end - handle * arriving, end])
    t = np.linspace(0, 1, int(2.5 * chord) + 2)[:, None]
    return (np.array([1, 3, 3, 1]) * t ** np.arange(4) * (1 - t) ** np.arange(3, -1, -1)) @ controls


def _lay_street(layout: Layout, middle: Array, first: _Arm, last: _Arm, has_parking: bool) -> None:
    for line, start, end in ((middle, first, last), (middle[::-1], last, first)):
        edge = _WIDTH * start.lanes
        kerb = edge + _SHOULDER + _PARKING * has_parking
        for lane in range(start.lanes):
            centre = (lane + 0.5) * _WIDTH
            start.leaving.append(layout.add_lane(Lane(beside(line, centre), len(layout.lanes), kerb - centre)))
            end.arriving.append(start.leaving[-1])
            layout.add_line(WHITE, beside(line, centre + _WIDTH / 2), is_broken=lane + 1 < start.lanes)
        layout.add_line(YELLOW, beside(line, LINE_GAP / 2), is_broken=False)
        bands = pairwise((0, edge + _SHOULDER, kerb, kerb + _SIDEWALK))
        for paint, (inner, outer) in zip((ROAD, PARKING, SIDEWALK), bands, strict=True):
            if outer > inner:
                layout.add_strip(paint, beside(line, inner), beside(line, outer))


def _join(layout: Layout, before: int, after: int, is_outermost: bool = False) -> None:
    ends = layout.lanes[before].points[-2:], layout.lanes[after].points[:2]
    leaving, arriving = ((each[1] - each[0]) * (1, 1, 0) / distances(each)[1] for each in ends)
    line = _curve(ends[0][1], leaving, ends[1][0], arriving)
    layout.lanes[before].successors.append(_lay_link(layout, line, is_outermost))
    layout.lanes[-1].successors.append(after)


def _lay_link(layout: Layout, line: Array, is_outermost: bool) -> int:
    kerb = _WIDTH / 2 + _SHOULDER
    layout.add_strip(ROAD, beside(line, -kerb), beside(line, kerb))
    if is_outermost:
        layout.add_strip(SIDEWALK, beside(line, kerb), beside(line, kerb + _SIDEWALK))
    return layout.add_lane(Lane(line, len(layout.lanes)))


def _lay_crossing(layout: Layout, crossing: _Crossing) -> None:
    """Turns are from and into the lanes on their side. A lane that would be left without a way on or in gets one."""
    arms = crossing.arms
    for way, other in permutations(arms, 2):
        turn, arriving, leaving = (other - way) % 4, arms[way].arriving, arms[other].leaving
        if crossing.kind == "overpass" and turn != 2:
            continue
        is_edge = all((way + each) % 4 not in arms for each in range(1, turn)) and crossing.kind == "plain"
        last = max(len(arriving), len(leaving)) - 1
        for lane in range(last + 1) if turn == 2 or len(arms) == 2 else [last if turn == 1 else 0]:
            before, after = (each[min(lane, len(each) - 1)] for each in (arriving, leaving))
            _join(layout, before, after, is_outermost=is_edge and lane == last)


def _lay_roundabout(layout: Layout, crossing: _Crossing) -> None:
    """Anticlockwise. An arm is left for just before its own angle, and joined from just after."""
    angles = [way * math.pi / 2 + side * _RING_SWEEP for way in range(4) for side in (-1, 1)]
    arcs = []
    for start, stop in pairwise([*angles, angles[0] + math.tau]):
        swept = np.linspace(start, stop, 40)
        line = crossing.centre + _RING * np.column_stack([np.cos(swept), np.sin(swept), 0 * swept])
        arcs.append(_lay_link(layout, line, is_outermost=False))
    for before, after in pairwise([*arcs, arcs[0]]):
        layout.lanes[before].successors.append(after)
    for way, arm in crossing.arms.items():
        _join(layout, arcs[2 * way - 1], arm.leaving[0], is_outermost=True)
        _join(layout, arm.arriving[0], arcs[2 * way + 1], is_outermost=True)
