"""A town: a grid of tiles and the things that stand on it.

The ground is the (x, z) plane, with x east and z south from the top-left corner. Tile (i, j) is column i, row j.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from anylane.common.errors import UserError

NORTH, EAST, SOUTH, WEST = range(4)
COMPASS = ("north", "east", "south", "west")
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))  # (column, row) towards each direction
STANDARD_TILE_SIZE = 0.585
MAX_SIDE, MAX_THINGS = 128, 2000  # of a map from a file

# Open edges in quarter turns clockwise from the way the tile faces; a tile is always entered from behind (2).
ROAD_EDGES = {
    "straight": (2, 0),
    "curve_left": (2, 3),
    "curve_right": (2, 1),
    "3way_left": (2, 0, 3),
    "3way_right": (2, 0, 1),
    "4way": (0, 1, 2, 3),
}
GROUND_KINDS = ("asphalt", "grass", "floor", "calibration_tile", "empty")


class Tile(NamedTuple):
    kind: str
    facing: int = EAST

    @property
    def edges(self) -> frozenset[int]:
        """The directions in which the road leaves this tile."""
        return frozenset((self.facing + turn) % 4 for turn in ROAD_EDGES.get(self.kind, ()))


class Thing(NamedTuple):
    """An object of one of the kinds in `things.KINDS`."""

    kind: str
    x: float
    z: float
    heading: float
    height: float


class Start(NamedTuple):
    """Where a map wants episodes to begin: on a tile, and perhaps at an exact (x, z, heading)."""

    tile: tuple[int, int]
    pose: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class Town:
    name: str
    tiles: tuple[tuple[Tile, ...], ...]
    """Rows, north first."""
    things: tuple[Thing, ...] = ()
    tile_size: float = STANDARD_TILE_SIZE
    start: Start | None = None

    def __post_init__(self) -> None:
        for j, row in enumerate(self.tiles):
            if len(row) != self.columns:
                raise UserError(
                    f"the map is ragged at tile ({min(len(row), self.columns)}, {j}): "
                    f"row {j} has {len(row)} tiles and row 0 has {self.columns}"
                )
        if next(self.roads(), None) is None:
            raise UserError("the map has no road tile")
        for i, j, tile in self.roads():
            for edge in sorted(tile.edges):
                beside = i + STEPS[edge][0], j + STEPS[edge][1]
                if self.contains(*beside) and (edge + 2) % 4 not in self.tile(*beside).edges:
                    raise UserError(
                        f"the road is disconnected at tile ({i}, {j}): "
                        f"this {tile.kind} opens to the {COMPASS[edge]}, where no road meets it"
                    )
        if self.start and not self.tile(*self.start.tile).edges:
            raise UserError(f"the start tile {self.start.tile} is not a road")

    @property
    def rows(self) -> int:
        return len(self.tiles)

    @property
    def columns(self) -> int:
        return len(self.tiles[0])

    def contains(self, i: int, j: int) -> bool:
        return 0 <= i < self.columns and 0 <= j < self.rows

    def tile(self, i: int, j: int) -> Tile:
        return self.tiles[j][i] if self.contains(i, j) else Tile("empty")

    def roads(self) -> Iterator[tuple[int, int, Tile]]:
        for j, row in enumerate(self.tiles):
            yield from ((i, j, tile) for i, tile in enumerate(row) if tile.kind in ROAD_EDGES)
