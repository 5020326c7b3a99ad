import math
from collections import Counter

import numpy as np
import pytest
from helpers import RING_YAML, TILE, pursue, started
from hypothesis import given
from hypothesis import strategies as st

from anylane import UserError
from anylane.worlds.duckie.atlas import Atlas
from anylane.worlds.duckie.generator import generate_town
from anylane.worlds.duckie.lanes import point_on_route
from anylane.worlds.duckie.map_files import load_map


@pytest.fixture
def write(tmp_path):
    def write(text):
        (path := tmp_path / "town.yaml").write_text(text, encoding="utf-8", newline="")
        return path

    return write


def test_a_map_as_people_type_it_loads_the_same(write):
    clean = load_map(write(RING_YAML))
    typed = RING_YAML.replace("straight/W", "Straight / w ").replace("0.585", "'5.85e-1'").replace("tiles", "Tiles")
    assert load_map(write("\ufeff" + typed.replace("\n", "\r\n"))) == clean


def test_the_four_ways_to_place_an_object(write):
    objects = """objects:
      a: {kind: duckie, pos: [1.5, 0.5], rotate: 90, height: 0.08}
      b: {kind: sign_stop, pose: {~SE2Transform: {p: [0.8, 1.0], theta_deg: 90}}}
      c: {kind: cone, place: {tile: [1, 0], relative: {~SE2Transform: {p: [0.1, 0.2], theta_deg: 180}}}, scale: 2}
      d: {kind: tree, attach: {tile: [1, 2], slot: 4}, rotate: 90}
      e: {kind: floor_tag, pos: [0, 0]}
    """
    things = load_map(write(RING_YAML + objects)).things
    assert [thing.kind for thing in things] == ["duckie", "sign", "cone", "tree"]
    expected = [
        (1.5 * TILE, 1.5 * TILE, -math.pi / 2, 0.08),  # the official simulator's shift by rows - columns + 1
        (0.8, 3 * TILE - 1, math.pi / 2, 0.18),
        (1.5 * TILE + 0.1, 2.5 * TILE - 0.2, math.pi, 0.16),
        (0.91 * TILE, 1.035 * TILE, math.pi / 2, 0.25),
    ]
    np.testing.assert_allclose([thing[1:] for thing in things], expected)


def test_a_map_can_fix_the_start(write):
    truth = started(map=write(RING_YAML + "start_tile: [1, 2]\nstart_pose: [[0.2, 0, 0.43], 0.1]")).truth()
    assert (truth["x"][0], truth["z"][0]) == pytest.approx((TILE + 0.2, 2 * TILE + 0.43))
    assert (truth["offset"][0], truth["angle"][0]) == pytest.approx((0.43 - 0.7 * TILE, -0.1))


_BLOCKED = "objects:\n- {kind: house, pos: [1.5, 0.5], height: 1.5}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RING_YAML.replace("grass, ", ""), "ragged at tile (2, 1)"),
        (RING_YAML.replace("straight/W", "straight/N"), "disconnected at tile (0, 0)"),
        (RING_YAML + _BLOCKED, "blocked: objects stand on tile (0, 0)"),
        (
            RING_YAML + "start_tile: [1, 2]\nobjects: [{kind: bus, pos: [1.5, 1.7]}]",
            "blocked: objects stand on tile (1, 2)",
        ),
        (
            RING_YAML + "start_tile: [1, 2]\nstart_pose: [[0.3, 0, 0.4], 0]\nobjects: [{kind: bus, pos: [1.5, 1.7]}]",
            "blocked",
        ),
        ("tile_size: 0.585\ntiles: [[straight/E, grass, straight/E]]", "disconnected at tile (0, 0)"),
        (RING_YAML.replace("grass", "gras"), "tile (1, 1): unknown kind of tile 'gras'; did you mean 'grass'"),
        (RING_YAML.replace("straight/S", "straight/X"), "tile (0, 1): unknown orientation"),
        (RING_YAML.replace("0.585", "0,585"), "write decimals with a point"),
        (RING_YAML.replace("0.585", "-1"), "tile_size"),
        (RING_YAML.replace("tile_size", "tilesize"), "did you mean 'tile_size'"),
        (RING_YAML + "start_tile: [1, 1]", "not a road"),
        (RING_YAML + "start_tile: [1, 2]\nstart_pose: [[9, 0, 0], 0]", "start_pose"),
        (RING_YAML + "objects: [{kind: dragon, pos: [0, 0]}]", "unknown kind of object"),
        (RING_YAML + "objects: {duck: {kind: duckie}}", "object duck: needs one of"),
        ("tile_size: 0.585\ntiles: [[grass]]", "no road"),
        ("tile_size: 0.585\ntiles: [[" + "grass, " * 200 + "]]", "limit"),
        ("", "needs the keys"),
    ],
)
def test_bad_maps_name_the_file_and_the_cause(write, text, message):
    with pytest.raises(UserError, match=r"town\.yaml") as error:
        started(map=write(text))
    assert message in str(error.value)


def test_an_unknown_map_name():
    with pytest.raises(UserError, match="no_such_map"):
        load_map("no_such_map")


def test_generated_towns_have_every_kind_of_road_and_object():
    towns = [generate_town(seed) for seed in range(64)]
    kinds = Counter(tile.kind for town in towns for _, _, tile in town.roads())
    assert min(kinds[kind] for kind in ("straight", "curve_left", "curve_right", "3way_left", "4way")) > 5
    assert {thing.kind for town in towns for thing in town.things} >= {"duckie", "cone", "sign", "tree", "bus", "house"}
    assert len({town.tiles for town in towns}) == 64


@given(st.integers(0, 2**62), st.booleans())
def test_every_lane_of_a_generated_town_joins_the_next(seed, obstacles):
    lanes = Atlas([generate_town(seed, obstacles)]).lanes.view(np.recarray)
    for index, lane in enumerate(lanes):
        end, start = point_on_route(lanes, index, lane.length), point_on_route(lanes, lane.next, 0)
        assert end[:2] == pytest.approx(start[:2], abs=1e-9)


def test_generated_towns_can_be_driven_without_touching_anything():
    world = started(256, observation="state")
    for _ in range(500):
        _, terminated, truncated = world.step(world.all, pursue(world.observe(world.all)))
        assert not terminated.any()
    assert truncated.all()


def test_a_road_may_leave_the_map_and_starts_face_away_from_its_near_end(write):
    world = started(16, map=write("tile_size: 0.585\ntiles: [[" + "straight/E, " * 4 + "]]"), observation="state")
    for step in range(200):
        terminated = world.step(world.all, pursue(world.observe(world.all)))[1]
        assert not (step < 90 and terminated.any())
        assert (abs(world.truth()["lookahead"][~terminated, -1, 0] - 0.6) < 0.03).all()
    assert set(world.truth()["ending"]) == {"off_road"}
