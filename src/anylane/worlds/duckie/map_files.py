"""Duckietown's YAML maps, by path or by name from an installed `duckietown-world-daffy`."""

import importlib.util
import math
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from anylane.common.documents import read_yaml
from anylane.common.errors import UserError, how_to_install, match_name, within
from anylane.common.files import looks_like_path
from anylane.common.models import Model
from anylane.onboard.folders import user_path
from anylane.worlds.duckie.map_layers import load_layers
from anylane.worlds.duckie.maps import EAST, GROUND_KINDS, MAX_SIDE, MAX_THINGS, ROAD_EDGES, Start, Thing, Tile, Town
from anylane.worlds.duckie.things import KINDS

_LAYER_FILES = ("main.yaml", "frames.yaml", "tiles.yaml", "tile_maps.yaml")
_SLOTS = ((0.09, 0.035), (0.035, 0.09), (-0.035, 0.09), (-0.09, 0.035))  # then their negatives
_Coordinate = Annotated[float, Field(ge=-1000, le=1000)]
_Radians = Annotated[float, Field(ge=-6.3, le=6.3)]


class _Transform(Model):
    p: tuple[_Coordinate, _Coordinate] = (0, 0)
    theta_deg: float = 0


class _Pose(Model):
    transform: _Transform = Field(alias="~SE2Transform")


class _Place(Model):
    tile: tuple[int, int]
    relative: _Pose


class _Attach(Model):
    tile: tuple[int, int]
    slot: int = Field(ge=0, le=7)


class _Object(Model):
    kind: str
    pos: list[_Coordinate] | None = Field(None, min_length=2, max_length=3)
    pose: _Pose | None = None
    place: _Place | None = None
    attach: _Attach | None = None
    rotate: float = 0
    height: float | None = Field(None, ge=0.001, le=10)
    scale: float = Field(1, ge=0.001, le=100)
    # Valid keys without an effect here: every object is present, stands still and has its kind's colours.
    optional: bool = False
    static: bool = True
    color: Any = None
    tag: Any = None


class _MapFile(Model):
    tiles: list[list[str]] = Field(min_length=1)
    tile_size: float = Field(ge=0.3, le=2)
    objects: Any = None
    start_tile: tuple[int, int] | None = None
    start_pose: tuple[tuple[_Coordinate, _Coordinate, _Coordinate], _Radians] | None = None
    version: Any = None


def installed_maps() -> dict[str, Path]:
    """Found without importing the package, which takes seconds and prints."""
    package = importlib.util.find_spec("duckietown_world")
    if package is None or package.origin is None:
        return {}
    return {path.stem: path for path in sorted(Path(package.origin).parent.glob("data/gd1/maps/*.yaml"))}


def find_map(name_or_path: str | os.PathLike[str]) -> Path:
    path = user_path(name_or_path)
    if path.name in _LAYER_FILES and path.with_name("tile_maps.yaml").is_file():
        return path.absolute().parent
    if looks_like_path(path) or path.is_file() or (path / "tiles.yaml").is_file():
        return path
    if not (installed := installed_maps()):
        cure = how_to_install("official")
        raise UserError(f"{str(path)!r} is not a file, and Duckietown's maps are not installed; {cure}")
    return installed[match_name(name_or_path, installed, "map")]


def load_map(name_or_path: str | os.PathLike[str]) -> Town:
    if (path := find_map(name_or_path)).is_dir():
        return load_layers(path)
    content = read_yaml(path)
    with within(path):
        if not isinstance(content, dict):
            raise UserError("a map needs the keys `tiles` and `tile_size`")
        file = _MapFile.model_validate(content)
        if max(len(file.tiles), *map(len, file.tiles)) > MAX_SIDE:
            raise UserError(f"the map is larger than the limit of {MAX_SIDE} tiles a side")
        tiles = tuple(tuple(_tile(cell, i, j) for i, cell in enumerate(row)) for j, row in enumerate(file.tiles))
        return Town(str(path), tiles, _things(file), file.tile_size, _start(file))


def _tile(cell: str, i: int, j: int) -> Tile:
    kind, _, letter = cell.partition("/")
    with within(f"tile ({i}, {j})"):
        facing = "NESW".index(match_name(letter, "NESW", "orientation")) if letter else EAST
        return Tile(match_name(kind, (*ROAD_EDGES, *GROUND_KINDS), "kind of tile"), facing)


def _start(file: _MapFile) -> Start | None:
    if file.start_tile is None:
        if file.start_pose is not None:
            raise UserError("start_pose is relative to a start_tile, which is missing")
        return None
    if file.start_pose is None:
        return Start(file.start_tile)
    (i, j), ((x, _, z), heading) = file.start_tile, file.start_pose
    if not (0 <= x < file.tile_size and 0 <= z < file.tile_size):
        raise UserError(f"start_pose must lie on the start tile, so its x and z run from 0 to {file.tile_size:g}")
    return Start((i, j), (i * file.tile_size + x, j * file.tile_size + z, heading))


def _things(file: _MapFile) -> tuple[Thing, ...]:
    written = dict(enumerate(file.objects)) if isinstance(file.objects, list) else file.objects or {}
    if not isinstance(written, dict) or len(written) > MAX_THINGS:
        raise UserError(f"objects must be a list or a mapping of at most {MAX_THINGS}")
    things = []
    for name, fields in written.items():
        with within(f"object {name}"):
            entry = _Object.model_validate(fields)
            if entry.height is not None and entry.scale != 1:
                raise UserError("give either height or scale")
            kind = "sign" if entry.kind.strip().lower().startswith("sign_") else entry.kind
            kind = match_name(kind, (*KINDS, "floor_tag"), "kind of object")
            if kind != "floor_tag":  # the official simulator does not draw these either
                things.append(Thing(kind, *_placement(entry, file), entry.height or KINDS[kind].height * entry.scale))
    return tuple(things)


def _placement(entry: _Object, file: _MapFile) -> tuple[float, float, float]:
    """(x, z, heading) where the official simulator puts the object, quirks included."""
    size, rows, columns = file.tile_size, len(file.tiles), len(file.tiles[0])
    if entry.pos is not None:
        return entry.pos[0] * size, (entry.pos[1] + rows - columns + 1) * size, -math.radians(entry.rotate)
    # The other forms measure north from the bottom edge.
    if entry.pose is not None:
        (east, north), degrees = entry.pose.transform.p, entry.pose.transform.theta_deg
    elif entry.place is not None:
        relative = entry.place.relative.transform
        east, north = ((index + 0.5) * size + shift for index, shift in zip(entry.place.tile, relative.p, strict=True))
        degrees = relative.theta_deg
    elif entry.attach is not None:
        sign, slot = (1 if entry.attach.slot < 4 else -1), _SLOTS[entry.attach.slot % 4]
        east, north = ((index + sign * shift) * size for index, shift in zip(entry.attach.tile, slot, strict=True))
        degrees = entry.rotate
    else:
        raise UserError("needs one of pos, pose, place or attach")
    return east, rows * size - north, math.radians(degrees)
