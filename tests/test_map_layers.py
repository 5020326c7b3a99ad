import math

import pytest
import yaml
from helpers import TILE, ring

from anylane.common.errors import UserError
from anylane.worlds.duckie.map_files import load_map
from anylane.worlds.duckie.maps import EAST, NORTH, SOUTH, WEST
from anylane.worlds.duckie.world import DuckieWorld

# By (x, y) from the south-west: the type, and quarter turns as the Duckiematrix has them
RING = {
    **{(0, 0): ("curve", 3), (2, 0): ("curve", 0), (2, 2): ("curve", 1), (0, 2): ("curve", 2), (1, 1): ("grass", 0)},
    **{(1, 0): ("straight", 1), (1, 2): ("straight", 3), (0, 1): ("straight", 0), (2, 1): ("straight", 2)},
}


def write(folder, tiles=RING, unit="tiles", turn=0.0, more_frames=()):
    def frame(x, y, yaw):
        scale = 1 if unit == "tiles" else TILE
        return {"relative_to": None, "unit": unit, "pose": {"x": scale * x, "y": scale * y, "z": 0, "yaw": yaw}}

    frames = {"map_0": {"pose": {"x": 3, "yaw": turn}}, "map_0/sign": frame(1, 0.75, math.pi / 2)}
    frames |= {f"map_0/tile_{x}_{y}": frame(x, y, 1.5707 * turns) for (x, y), (_, turns) in tiles.items()}
    layers = {
        "frames": frames | dict(more_frames),
        "tiles": {f"map_0/tile_{x}_{y}": {"i": x, "j": y, "type": kind} for (x, y), (kind, _) in tiles.items()},
        "tile_maps": {"map_0": {"tile_size": {"x": TILE, "y": TILE}}},
        "traffic_signs": {"map_0/sign": {"type": "stop", "id": 1}},
    }
    for name, entities in layers.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump({"version": 1.0, name: entities}))
    (folder / "main.yaml").write_text("version: 1.0\nmain:\n  frames: !include frames.yaml\n")
    return folder


def edges(town):
    return [[tile.edges for tile in row] for row in town.tiles]


@pytest.mark.parametrize("options", [{}, {"unit": "meters"}, {"turn": 0.4}])
def test_a_ring_is_the_ring_of_the_older_format(tmp_path, options):
    town = load_map(write(tmp_path, **options) / "main.yaml")
    assert edges(town) == edges(ring())
    assert town.things[0][:4] == pytest.approx(("sign", 1.5 * TILE, 1.75 * TILE, math.pi / 2), abs=1e-3)
    assert len(DuckieWorld(map=tmp_path).atlas.things) == 1


@pytest.mark.parametrize("shifts", [{}, {"curve": 2, "3way": 1}], ids=["Duckiematrix", "dt-maps"])
def test_both_ways_of_turning_tiles(tmp_path, shifts):
    tiles = RING | {(1, 0): ("3way", 0), (1, 1): ("straight", 0), (1, 2): ("3way", 2)}
    town = load_map(write(tmp_path, {at: (kind, turns + shifts.get(kind, 0)) for at, (kind, turns) in tiles.items()}))
    assert edges(town)[0] == [{EAST, SOUTH}, {WEST, EAST, SOUTH}, {WEST, SOUTH}]
    assert edges(town)[2][1] == {WEST, EAST, NORTH}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tiles": RING | {(1, 0): ("strait", 1)}}, "tile_1_0: .*did you mean 'straight'"),
        ({"tiles": RING | {(1, 0): ("straight", 0)}}, "disconnected"),
        ({"tiles": RING | {(1, 0): ("straight", 0.5)}}, "tile_1_0: .*off the grid"),
        ({"tiles": RING | {(900, 0): ("grass", 0)}}, "limit of 128"),
        ({"more_frames": {"map_0": {"relative_to": "map_0/sign"}}}, "relative to itself"),
        ({"more_frames": {"map_0": {"poze": {}}}}, "frames.yaml: map_0: .*'pose'"),
    ],
)
def test_mistakes_are_named(tmp_path, options, words):
    with pytest.raises(UserError, match=words):
        load_map(write(tmp_path, **options))
