"""Duckietown's newer maps: a folder with a YAML file for each layer, in which x runs east and y north."""

import cmath
import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from anylane.common.documents import read_yaml
from anylane.common.errors import UserError, match_keys, match_name, within
from anylane.common.models import Model
from anylane.worlds.duckie.maps import GROUND_KINDS, MAX_SIDE, MAX_THINGS, NORTH, SOUTH, WEST, Thing, Tile, Town
from anylane.worlds.duckie.things import KINDS

_MOST_BYTES, _MOST_DEPTH = 2**23, 16
_THINGS = {"traffic_signs": "sign", "citizens": "duckie"}
# Tiles at a yaw of 0. The Duckiematrix and the dt-maps library disagree, and only one of them joins a map's roads.
_SHARED = {"straight": Tile("straight", NORTH), "4way": Tile("4way")} | {kind: Tile(kind) for kind in GROUND_KINDS}
_CONVENTIONS = (
    _SHARED | {"curve": Tile("curve_right", SOUTH), "3way": Tile("3way_right", WEST)},
    _SHARED | {"curve": Tile("curve_right", NORTH), "3way": Tile("3way_right", NORTH)},
)
_Number = Annotated[float, Field(ge=-1000, le=1000)]


class _Pose(Model):
    x: _Number = 0
    y: _Number = 0
    yaw: _Number = 0
    # Without an effect: everything stands on the ground.
    z: float = 0
    roll: float = 0
    pitch: float = 0


class _Frame(Model):
    relative_to: str | None = None
    unit: Literal["meters", "tiles"] = "meters"
    pose: _Pose = _Pose()


class _Tile(Model):
    type: str
    i: int | None = None
    j: int | None = None


class _Size(Model):
    x: float = Field(ge=0.3, le=2)
    y: float


class _TileMap(Model):
    tile_size: _Size


def load_layers(folder: Path) -> Town:
    sizes = {each.tile_size for each in _entities(folder, "tile_maps", _TileMap).values()}
    frames, kinds = _entities(folder, "frames", _Frame), _entities(folder, "tiles", _Tile)
    standing = {key: kind for name, kind in _THINGS.items() for key in _layer(folder, name, is_needed=False)}
    with within(folder):
        if len(lengths := {side for each in sizes for side in (each.x, each.y)}) != 1:
            raise UserError("its tiles must be square, and all of one size")
        if not kinds or len(standing) > MAX_THINGS:
            raise UserError(f"it must have tiles, and at most {MAX_THINGS} objects")
        size = lengths.pop()
        poses = {key: _in_map(key, frames, size) for key in (*kinds, *standing)}
        # In the frame of any tile, the others lie on a grid, however the whole map is turned.
        origin, turn = poses[next(iter(kinds))]
        turn /= 1j ** round(cmath.phase(turn) / (math.pi / 2))
        turn = turn if abs(turn - 1) > 0.01 else 1  # yaws are often rounded, which would bend a large map
        poses = {key: ((place - origin) / turn / size, way / turn) for key, (place, way) in poses.items()}
        cells = _cells(kinds, poses)
        west, north = min(x for x, _ in cells), max(y for _, y in cells)
        columns, rows = range(west, max(x for x, _ in cells) + 1), range(north, min(y for _, y in cells) - 1, -1)
        if max(len(columns), len(rows)) > MAX_SIDE:
            raise UserError(f"the map is larger than the limit of {MAX_SIDE} tiles a side")
        corner, things = complex(west - 0.5, north + 0.5), []
        for key, kind in standing.items():
            place, heading = size * (poses[key][0] - corner), cmath.phase(poses[key][1])
            things.append(Thing(kind, place.real, -place.imag, heading, KINDS[kind].height))
        errors = []
        for unturned in _CONVENTIONS:
            tiles = tuple(tuple(_turned(unturned, *cells.get((x, y), ("empty", 0))) for x in columns) for y in rows)
            try:
                return Town(str(folder), tiles, tuple(things), size)
            except UserError as error:
                errors.append(error)
        raise UserError(f"{errors[0]}, counting from the north-west")


def _layer(folder: Path, name: str, is_needed: bool = True) -> dict[Any, Any]:
    if not (is_needed or (folder / f"{name}.yaml").exists()):
        return {}
    content = read_yaml(path := folder / f"{name}.yaml", _MOST_BYTES)
    with within(path):
        if not isinstance(entities := match_keys(content, ("version", name)).get(name) or {}, dict):
            raise UserError(f"{name} must be `name: value` pairs")
    return entities


def _entities[Entity: Model](folder: Path, name: str, kind: type[Entity]) -> dict[str, Entity]:
    found = {}
    for key, fields in _layer(folder, name).items():
        with within(f"{folder / name}.yaml: {key}"):
            found[str(key)] = kind.model_validate(fields)
    return found


def _in_map(key: str, frames: dict[str, _Frame], size: float) -> tuple[complex, complex]:
    """A place and a direction. A frame that names no other is relative to the one above it in its key."""
    place, way, name = 0j, 1 + 0j, key
    for _ in range(_MOST_DEPTH):
        if name not in frames:
            raise UserError(f"frames.yaml lacks {name}")
        frame = frames[name]
        turn, scale = cmath.rect(1, frame.pose.yaw), size if frame.unit == "tiles" else 1
        place, way = scale * complex(frame.pose.x, frame.pose.y) + turn * place, turn * way
        if not frame.relative_to and name.rpartition("/")[0] not in frames:
            return place, way
        name = frame.relative_to or name.rpartition("/")[0]
    raise UserError(f"the frame {key} is relative to itself, or to more than {_MOST_DEPTH} others")


def _cells(
    kinds: dict[str, _Tile], poses: dict[str, tuple[complex, complex]]
) -> dict[tuple[int, int], tuple[str, int]]:
    """Each tile's type and its quarter turns to the left, by its place on the grid."""
    cells = {}
    for key, tile in kinds.items():
        place, way = poses[key]
        cell, turns = (round(place.real), round(place.imag)), round(cmath.phase(way) / (math.pi / 2))
        with within(key):
            if abs(place - complex(*cell)) > 0.1 or abs(way - 1j**turns) > 0.05:
                raise UserError("its frame is off the grid of the other tiles; lengths are in m, and yaws in rad")
            if cell in cells:
                raise UserError("another tile lies in its place")
            cells[cell] = match_name(tile.type, _CONVENTIONS[0], "type of tile"), turns
    return cells


def _turned(unturned: dict[str, Tile], kind: str, turns: int) -> Tile:
    return unturned[kind]._replace(facing=(unturned[kind].facing - turns) % 4)
