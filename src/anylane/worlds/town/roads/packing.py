"""Cuts a layout's lanes into roads and passages, and packs them into arrays."""

import heapq
import math
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.worlds.town.roads.conflicts import tabulate, touching
from anylane.worlds.town.roads.layout import Layout, at, directions, distances
from anylane.worlds.town.roads.network import (
    BRAKING,
    GAP,
    LANE,
    LEAD_IN,
    POINT,
    SLOT,
    SPACING,
    Network,
)

_SHORTEST_ROAD = 11.0  # m; one with less room would starve its junctions
_SIDEWAYS = 3.5  # m/s² in a bend
_SLOT_PITCH = 10.0
_KERB = 3  # rows are x, y, z, the kerb and the source


@dataclass
class _Piece:
    rows: Array
    successors: list[int] = field(default_factory=list)
    is_road: bool = False

    @property
    def length(self) -> float:
        return distances(self.rows)[-1]


def pack_network(layout: Layout) -> Network:
    pieces = _cut(_chains(layout))
    roads = {number: index for index, number in enumerate(n for n, each in enumerate(pieces) if each.is_road)}
    if not roads:
        raise UserError(f"it has no lane for driving with {_SHORTEST_ROAD:g} m outside a junction")
    ways = [(road, *way) for road in roads for way in _ways_from(pieces, road)]
    points, lanes = _lanes([*(pieces[road].rows for road in roads), *(_passage(pieces, way) for way in ways)])
    entries, exits = np.array([(roads[way[0]], roads[way[-1]]) for way in ways], int).reshape(-1, 2).T
    _link(lanes, entries, exits, [roads.get(_usual_exit(pieces, road), -1) for road in roads])

    numbers = range(len(roads), len(lanes))
    poses = [_metres(points[a], lanes[a], points[b], lanes[b]) for a, b in zip(entries, numbers, strict=True)]
    places = (np.arange(3, length - 5, _SLOT_PITCH) for length in lanes["length"][: len(roads)])
    slots = np.array([(road, along) for road, alongs in enumerate(places) for along in alongs], SLOT)
    starts = np.flatnonzero(lanes["is_endless"][slots["lane"]] == lanes["is_endless"].max())
    return Network(np.concatenate(points), lanes, *tabulate(lanes[len(roads) :], poses), slots, starts)


def _passage(pieces: list[_Piece], way: tuple[int, ...]) -> Array:
    """From the end of the way's first piece to the start of its last."""
    first, *middle, last = (pieces[each].rows for each in way)
    return np.vstack([first[-1:], *middle, last[:1]])


def _lanes(lines: list[Array]) -> tuple[list[Array], Array]:
    """Their points, and their rows without the links."""
    points, lanes = list(map(_points, lines)), np.zeros(len(lines), LANE)
    lanes["length"], lanes["points"] = [max(distances(each)[-1], 1e-3) for each in lines], list(map(len, points))
    lanes["per_metre"], lanes["junction"] = (lanes["points"] - 1) / lanes["length"], -1
    lanes["first_point"] = np.cumsum(lanes["points"]) - lanes["points"]
    lanes["room"] = (lanes["length"] - 3) // (GAP + 0.5) + 1
    return points, lanes


def _chains(layout: Layout) -> list[_Piece]:
    """Lanes, joined wherever they neither fork nor merge."""
    lanes = layout.lanes
    arrivals = np.bincount([each for lane in lanes for each in lane.successors], minlength=len(lanes))
    follows = {n: lane.successors[0] for n, lane in enumerate(lanes) if len(lane.successors) == 1}
    follows = {before: after for before, after in follows.items() if arrivals[after] == 1}
    chains: dict[int, list[int]] = {}
    left, joined = set(range(len(lanes))), set(follows.values())
    for first in sorted(left, key=lambda number: number in joined):  # what is left in the end are rings
        number: int | None = first
        while number in left:
            left.remove(number)
            chains.setdefault(first, []).append(number)
            number = follows.get(number)
    index = {first: place for place, first in enumerate(chains)}
    rows = [np.column_stack([lane.points, np.tile((lane.kerb, lane.source), (len(lane.points), 1))]) for lane in lanes]
    return [
        _Piece(_resampled(np.vstack([rows[n] for n in chain])), [index[n] for n in lanes[chain[-1]].successors])
        for chain in chains.values()
    ]


def _cut(chains: list[_Piece]) -> list[_Piece]:
    """Into roads and the rest. Each chain's first piece keeps its number."""
    sizes = [len(each.rows) for each in chains]
    owner, firsts = np.repeat(np.arange(len(chains)), sizes), np.cumsum(sizes) - sizes
    poses = np.vstack([np.column_stack([each.rows[:, :3], directions(each.rows, 2)]) for each in chains])
    mine, theirs = (2 * each for each in touching(poses[::2]))
    is_contested = np.zeros(len(poses) + 1, bool)
    contested = mine[(owner[mine] != owner[theirs]) | (abs(mine - theirs) * SPACING > 2 * GAP)]
    is_contested[contested] = is_contested[contested + 1] = is_contested[contested - 1] = True

    pieces = [_Piece(each.rows) for each in chains]
    for number, (chain, first) in enumerate(zip(chains, firsts, strict=True)):
        piece, start = None, 0
        for is_taken, run in groupby(is_contested[first : first + len(chain.rows)]):
            stop = start + len(list(run))
            part = _Piece(chain.rows[start:stop])
            part.is_road, start = not is_taken and part.length >= _SHORTEST_ROAD, stop
            if piece is None:
                pieces[number] = part
            else:
                piece.successors = [len(pieces)]
                pieces.append(part)
            piece = part
        assert piece
        piece.successors = chain.successors
    return pieces


def _ways_from(pieces: list[_Piece], road: int) -> list[tuple[int, ...]]:
    """The shortest to each road that can be next, which is its last piece."""
    waiting: list[tuple[float, tuple[int, ...]]] = [(0.0, (each,)) for each in pieces[road].successors]
    seen, ways = set(), []
    heapq.heapify(waiting)
    while waiting:
        length, way = heapq.heappop(waiting)
        if way[-1] not in seen:
            seen.add(way[-1])
            if (piece := pieces[way[-1]]).is_road:
                ways.append(way)
            for each in () if piece.is_road else piece.successors:
                heapq.heappush(waiting, (length + piece.length, (*way, each)))
    return ways


def _usual_exit(pieces: list[_Piece], road: int) -> int:
    """By gym-carla's rule: at a fork, the first lane that turns the same way as the second."""
    number = road
    for _ in pieces:
        if not (choices := pieces[number].successors):
            break
        ahead = directions(pieces[number].rows)[-1]
        sines = (ahead @ [[0, 1], [-1, 0]] @ directions(pieces[each].rows, 2)[:16][-1] for each in choices)
        turns = [np.sign(each) * (abs(each) > math.radians(3)) for each in sines]
        if pieces[number := choices[turns.index(turns[min(1, len(turns) - 1)])]].is_road:
            return number
    return -1


def _link(lanes: Array, entries: Array, exits: Array, usual_exits: list[int]) -> None:
    """Passages follow the roads, in the order of their entries."""
    roads, passages = np.split(lanes, [len(usual_exits)])
    roads["nexts"] = np.bincount(entries, minlength=len(roads))
    roads["first_next"] = len(roads) + np.cumsum(roads["nexts"]) - roads["nexts"]
    passages["nexts"], passages["first_next"], passages["usual_next"] = 1, exits, exits
    is_endless = np.ones(len(roads), bool)
    while (is_endless != (still := np.bincount(entries, is_endless[exits], len(roads)) > 0)).any():
        is_endless = still
    roads["is_endless"], passages["is_endless"] = is_endless, is_endless[exits]
    for road, usual in zip(roads, usual_exits, strict=True):
        choices = range(road["first_next"], road["first_next"] + road["nexts"])
        merits = {each: (lanes["is_endless"][each], lanes["first_next"][each] == usual) for each in choices}
        road["usual_next"] = max(merits, key=merits.__getitem__, default=-1)


def _resampled(rows: Array) -> Array:
    along = distances(rows)
    wanted = np.linspace(0, along[-1], max(math.ceil(along[-1] / SPACING), 1) + 1)
    nearest = np.minimum(np.searchsorted(along, wanted, "right"), len(rows)) - 1
    return np.column_stack([at(rows[:, :_KERB], along, wanted), rows[nearest, _KERB:]])


def _points(rows: Array) -> Array:
    rows = _resampled(rows)
    points, (cos, sin) = np.zeros(len(rows), POINT), directions(rows, 2).T
    for name, values in zip(("x", "y", "z", "kerb", "source", "cos", "sin"), (*rows.T, cos, sin), strict=True):
        points[name] = values
    heading = np.pad(np.unwrap(np.arctan2(sin, cos)), 4, "edge")
    squared_speeds = _SIDEWAYS * 8 * SPACING / (abs(heading[8:] - heading[:-8]) + 1e-3)
    run_up = 2 * BRAKING * distances(rows)  # it brakes before a bend
    points["top_speed"] = np.sqrt(np.minimum.accumulate((squared_speeds + run_up)[::-1])[::-1] - run_up)
    return points


def _metres(entry_points: Array, entry: Array, points: Array, passage: Array) -> Array:
    """Poses along a passage, and on the road before it."""
    before = entry_points[np.round((entry["length"] + np.arange(-LEAD_IN, 0)) * entry["per_metre"]).astype(int)]
    places = np.round(np.arange(int(passage["length"]) + 2) * passage["per_metre"]).astype(int)
    chosen = np.append(before, points[np.minimum(places, len(points) - 1)])
    return np.column_stack([chosen[name] for name in ("x", "y", "z", "cos", "sin")])
