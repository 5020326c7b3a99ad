"""Generated towns.

A few districts grow side by side on a lattice, and roads run along their borders. Borders cannot end, so no road
does: two meet in a straight or a curve, three or four in an intersection.
"""

import itertools
import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from anylane.worlds.duckie.maps import ROAD_EDGES, STANDARD_TILE_SIZE, STEPS, Thing, Tile, Town
from anylane.worlds.duckie.things import KINDS

_SPELLINGS: dict[frozenset[int], list[Tile]] = {}
for _tile in itertools.starmap(Tile, itertools.product(ROAD_EDGES, range(4))):
    _SPELLINGS.setdefault(_tile.edges, []).append(_tile)

_ROADSIDE = {"duckie": 5, "cone": 2, "sign": 3, "tree": 1, "carton": 1, "barrier": 0.5, "duckiebot": 0.5}
_OFF_ROAD = {"tree": 3, "bus": 2, "truck": 2, "house": 1, "building": 1, "carton": 2}
_ON_ROAD = {"duckie": 5, "cone": 2, "duckiebot": 2}


@lru_cache(maxsize=1024)
def generate_town(seed: int, obstacles: bool = False) -> Town:
    """The same seed gives the same town. `obstacles` also puts things on the road itself."""
    rng = random.Random(seed)
    edges = _road_edges(rng)
    border = rng.choice((0, 1, 1))
    columns, rows = (max(place[axis] for place in edges) + 1 + 2 * border for axis in (0, 1))
    grass_share = rng.choice((0, 0.3, 0.7, 1))

    def tile(i: int, j: int) -> Tile:
        if (i, j) not in edges:
            return Tile("grass" if rng.random() < grass_share else "asphalt")
        # A bend has slightly different lanes as curve_left and as curve_right, and maps mostly write the first.
        spellings = _SPELLINGS[frozenset(edges[i, j])]
        return rng.choices(spellings, [1 if spelling.kind == "curve_right" else 2 for spelling in spellings])[0]

    tiles = tuple(tuple(tile(i - border, j - border) for i in range(columns)) for j in range(rows))
    town = Town(f"generated town {seed}", tiles)
    things = [thing for thing in _scenery(town, rng) if _is_clear_of_roads(town, thing)]
    return replace(town, things=(*things, *(_obstacles(town, rng) if obstacles else ())))


def _road_edges(rng: random.Random) -> dict[tuple[int, int], set[int]]:
    """The open edges of each road tile, with the top-left of the roads at (0, 0)."""
    width, height = rng.randint(2, 4), rng.randint(2, 4)
    districts = {(rng.randrange(width), rng.randrange(height)): 0}
    splitting = rng.choice((0, 0.25, 0.5, 0.8))
    size = rng.randint(3, max(3, width * height - 1) + (width * height == 4))
    while len(districts) < size:
        (a, b), (da, db) = rng.choice(list(districts)), rng.choice(STEPS)
        if 0 <= a + da < width and 0 <= b + db < height and (a + da, b + db) not in districts:
            districts[a + da, b + db] = len(districts) if rng.random() < splitting else districts[a, b]

    gaps = (1, 1, 2, 2, 3) if splitting < 0.5 else (2, 2, 2, 3)
    xs, zs = ([0, *itertools.accumulate(rng.choices(gaps, k=count))] for count in (width, height))
    left, top = min(xs[a] for a, _ in districts), min(zs[b] for _, b in districts)
    edges: dict[tuple[int, int], set[int]] = {}
    for (a, b), district in districts.items():
        corners = [(xs[a + da] - left, zs[b + db] - top) for da, db in ((0, 0), (1, 0), (1, 1), (0, 1))]
        for side, (da, db) in enumerate(STEPS):
            if districts.get((a + da, b + db)) != district:
                (i, j), clockwise = corners[side], (side + 1) % 4
                while (i, j) != corners[clockwise]:
                    edges.setdefault((i, j), set()).add(clockwise)
                    i, j = i + STEPS[clockwise][0], j + STEPS[clockwise][1]
                    edges.setdefault((i, j), set()).add((clockwise + 2) % 4)
    return edges


def _thing(rng: random.Random, weights: Mapping[str, float], i: float, j: float, heading: float) -> Thing:
    kind = rng.choices(list(weights), list(weights.values()))[0]
    height = KINDS[kind].height * rng.uniform(0.6 if kind in ("house", "building") else 0.8, 1.25)
    return Thing(kind, i * STANDARD_TILE_SIZE, j * STANDARD_TILE_SIZE, heading, height)


def _scenery(town: Town, rng: random.Random) -> Iterator[Thing]:
    density = rng.uniform(0.1, 0.7)
    for i, j, tile in town.roads():
        for side, (di, dj) in enumerate(STEPS):
            if side not in tile.edges and rng.random() < density:
                out, along = rng.uniform(0.58, 0.8), rng.uniform(-0.5, 0.5)
                place = i + 0.5 + out * di + along * dj, j + 0.5 + out * dj + along * di
                yield _thing(rng, _ROADSIDE, *place, rng.uniform(-math.pi, math.pi))
    for i, j in itertools.product(range(town.columns), range(town.rows)):
        if not town.tile(i, j).edges and rng.random() < density / 2:
            heading = rng.randrange(4) * math.pi / 2 + rng.gauss(0, 0.15)
            yield _thing(rng, _OFF_ROAD, i + rng.uniform(0.3, 0.7), j + rng.uniform(0.3, 0.7), heading)


def _obstacles(town: Town, rng: random.Random) -> Iterator[Thing]:
    # The first road tile is always a curve. It stays free, so that there is somewhere to start.
    for i, j, _ in itertools.islice(town.roads(), 1, None):
        if rng.random() < 0.2:
            yield _thing(rng, _ON_ROAD, i + rng.uniform(0.2, 0.8), j + rng.uniform(0.2, 0.8), rng.uniform(0, math.tau))


def _is_clear_of_roads(town: Town, thing: Thing) -> bool:
    kind = KINDS[thing.kind]
    cos, sin = abs(math.cos(thing.heading)), abs(math.sin(thing.heading))
    half = thing.height / kind.height / 2
    reaches = half * (kind.length * cos + kind.width * sin), half * (kind.length * sin + kind.width * cos)
    columns, rows = (
        range(math.floor((centre - reach) / town.tile_size), math.floor((centre + reach) / town.tile_size) + 1)
        for centre, reach in zip((thing.x, thing.z), reaches, strict=True)
    )
    return not any(town.tile(i, j).edges for i in columns for j in rows)
