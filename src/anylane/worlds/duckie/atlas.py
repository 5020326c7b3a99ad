"""Towns packed into flat arrays for the kernels."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.worlds.duckie.lanes import AHEAD, LANE, LENGTHS, QUARTER_TURNS, route_shape
from anylane.worlds.duckie.maps import EAST, NORTH, SOUTH, STEPS, WEST, Thing, Tile, Town
from anylane.worlds.duckie.things import KIND_NUMBERS, KINDS

# A cell is 4 * its kind + the quarter turns clockwise from the kind's own orientation, in which these edges are open.
# Every town is ringed by cells of BEYOND, which stand for all the ground outside it.
BEYOND, VERGE, ASPHALT, STRAIGHT, CURVE, THREE_WAY, FOUR_WAY = range(7)
_OPEN_EDGES = {
    STRAIGHT: (NORTH, SOUTH),
    CURVE: (NORTH, WEST),
    THREE_WAY: (NORTH, SOUTH, WEST),
    FOUR_WAY: (NORTH, EAST, SOUTH, WEST),
}
_ROAD_CELLS = {
    frozenset((edge + turns) % 4 for edge in edges): 4 * kind + turns
    for kind, edges in _OPEN_EDGES.items()
    for turns in range(4)
}

TOWN = np.dtype(
    [(name, np.int64) for name in ("columns", "rows", "first_cell", "first_thing", "things", "first_start", "starts")]
    + [(name, np.float64) for name in ("tile_size", "start_x", "start_z", "start_heading")]
    + [("has_start_pose", np.int64)]
)
THING = np.dtype(
    [(name, np.float32) for name in ("x", "z", "cos", "sin", "half_length", "half_width", "height", "radius")]
    + [("kind", np.int32), ("solid", np.int32)]
)

Entry = tuple[int, int, int]  # a lane, by its tile's column and row and the direction of travel on entering
Routes = Mapping[Entry, tuple[int, Entry]]

_EPISODE_TILES = 20


class Atlas:
    def __init__(self, towns: Sequence[Town]) -> None:
        self.sources = tuple(towns)
        cells: list[int] = []
        lanes: list[tuple[float, ...]] = []
        things: list[Thing] = []
        starts: list[int] = []
        rows = []
        for number, town in enumerate(towns):
            routes = _routes(town)
            index_of = {entry: len(lanes) + index for index, entry in enumerate(routes)}
            lanes += _pack_lanes(town, number, routes, index_of)
            own_starts = [index_of[entry] for entry in _starts(town, routes)]
            pose = town.start.pose if town.start else None
            where = (len(cells), len(things), len(town.things), len(starts), len(own_starts))
            rows.append((town.columns, town.rows, *where, town.tile_size, *(pose or (0, 0, 0)), pose is not None))
            cells += [_cell(town.tile(i, j)) for j in range(-1, town.rows + 1) for i in range(-1, town.columns + 1)]
            things += town.things
            starts += own_starts
        self.towns = np.array(rows, TOWN)
        self.cells = np.array(cells, np.int32)
        self.lanes = np.array(lanes, LANE)
        self.things = pack_things(things)
        self.starts = np.array(starts, np.int64)
        self.arrays = (self.towns, self.cells, self.lanes, self.things)


def pack_things(things: Sequence[Thing]) -> Array:
    rows = []
    for thing in things:
        kind = KINDS[thing.kind]
        half_length, half_width = (side * thing.height / kind.height / 2 for side in (kind.length, kind.width))
        place = (thing.x, thing.z, math.cos(thing.heading), math.sin(thing.heading))
        size = (half_length, half_width, thing.height, math.hypot(half_length, half_width))
        rows.append((*place, *size, KIND_NUMBERS[thing.kind], kind.solid))
    return np.array(rows, THING)


def _cell(tile: Tile) -> int:
    return _ROAD_CELLS.get(tile.edges) or 4 * {"asphalt": ASPHALT, "empty": BEYOND}.get(tile.kind, VERGE)


def _routes(town: Town) -> dict[Entry, tuple[int, Entry]]:
    """The shape of each lane, and the lane after it. Off the map a road goes on straight, for the look-ahead."""
    routes: dict[Entry, tuple[int, Entry]] = {}
    for i, j, tile in town.roads():
        for direction in sorted((edge + 2) % 4 for edge in tile.edges):
            shape = route_shape(tile, direction)
            out = (direction + QUARTER_TURNS[shape]) % 4
            onward, further = ((i + tiles * STEPS[out][0], j + tiles * STEPS[out][1], out) for tiles in (1, 2))
            routes[i, j, direction] = shape, onward
            if not town.contains(*onward[:2]):
                routes[onward] = routes[further] = AHEAD, further
    return routes


def _pack_lanes(town: Town, number: int, routes: Routes, index_of: Mapping[Entry, int]) -> list[tuple[float, ...]]:
    # Where a side road merges into a straight one, reversing follows the straight one: it is written last.
    by_shape = sorted(routes.items(), key=lambda item: -item[1][0])
    preceding = {onward: index_of[entry] for entry, (_, onward) in by_shape if onward != entry}
    size = town.tile_size
    lanes: list[tuple[float, ...]] = []
    for entry, (shape, onward) in routes.items():
        i, j, direction = entry
        frame = ((i + 0.5) * size, (j + 0.5) * size, *STEPS[direction], size, LENGTHS[shape] * size)
        lanes.append((*frame, shape, index_of[onward], preceding.get(entry, -1), number))
    return lanes


def _starts(town: Town, routes: Routes) -> list[Entry]:
    """The map's own start if it has one; otherwise the straights that nothing stands on, or failing that, curves."""
    if town.start and town.start.pose:
        ahead = (math.cos(town.start.pose[2]), -math.sin(town.start.pose[2]))
        on_tile = [entry for entry in routes if entry[:2] == town.start.tile]
        return [max(on_tile, key=lambda entry: float(np.dot(STEPS[entry[2]], ahead)))]

    things = pack_things([thing for thing in town.things if KINDS[thing.kind].solid])
    cos, sin = abs(things["cos"]), abs(things["sin"])
    reach_x = things["half_length"] * cos + things["half_width"] * sin + town.tile_size / 2
    reach_z = things["half_length"] * sin + things["half_width"] * cos + town.tile_size / 2
    roads = [(i, j, tile) for i, j, tile in town.roads() if town.start is None or town.start.tile == (i, j)]
    centres = (np.array([(i, j) for i, j, _ in roads]) + 0.5) * town.tile_size
    covered = (abs(centres[:, :1] - things["x"]) < reach_x) & (abs(centres[:, 1:] - things["z"]) < reach_z)
    free = {(i, j): tile.kind for (i, j, tile), taken in zip(roads, covered.any(axis=1), strict=True) if not taken}
    for wanted in ("straight", "curve", ""):
        if entries := [entry for entry in routes if entry[:2] in free and free[entry[:2]].startswith(wanted)]:
            return _with_most_road_ahead(town, routes, entries)
    i, j, _ = roads[0]
    raise UserError(f"{town.name}: the map is blocked: objects stand on tile ({i}, {j}) and every other place to start")


def _with_most_road_ahead(town: Town, routes: Routes, entries: list[Entry]) -> list[Entry]:
    """Those that stay on the map for a whole episode or, if none does, for longest."""
    if all(town.contains(*entry[:2]) for entry in routes):
        return entries
    places = {entry: entry for entry in entries}
    for _ in range(_EPISODE_TILES):
        moved = {entry: routes[place][1] for entry, place in places.items()}
        places = {entry: place for entry, place in moved.items() if town.contains(*place[:2])} or places
    return list(places)
