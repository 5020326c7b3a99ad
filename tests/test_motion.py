import csv
import math
from itertools import groupby

import numpy as np
import pytest
from helpers import CENTRED, TILE, hold, on_straight, pursue, ring, started
from hypothesis import given
from hypothesis import strategies as st

from anylane.worlds.duckie.maps import EAST, NORTH, SOUTH, WEST, Start, Thing, Tile, Town
from anylane.worlds.wheeled.drive import steering_to_duties
from anylane.worlds.wheeled.rules import progress_speed


def test_equation_4_6():
    assert steering_to_duties(0.0) == (1, 1)
    assert steering_to_duties(1.0) == (1, 0)
    assert steering_to_duties(-0.25) == pytest.approx((0.6, 1))


def test_equation_4_7():
    assert progress_speed(0.5, 0.05, math.pi / 3, 4) == pytest.approx(0.25 / 1.2)
    assert progress_speed(0.5, 0.1, 0, -10) == 1  # at the pole


def test_the_official_difference_equations():
    world, rng = on_straight(action="wheels"), np.random.default_rng(0)
    duties, speed, turn_rate = np.vstack([np.zeros((4, 2)), rng.uniform(-1, 1, (300, 2))]), 0, 0
    for (left, right), command in zip(duties, duties[4:], strict=False):
        speed += (-5 * speed + 1.5 * (right + left)) / 30
        turn_rate += (-4 * turn_rate + 15 * (right - left)) / 30
        world.step(world.all, [command])
        assert (world.truth()["speed"][0], world.truth()["turn_rate"][0]) == pytest.approx((speed, turn_rate), abs=1e-4)


def _official_delay(step):
    """Its rounding makes commands three steps old at some times and four at others."""
    return (3 if step in (8, 9, 10, 11) or 13 <= step <= 19 or 32 <= step <= 61 else 4) / 30


def test_motion_matches_the_official_simulator_after_two_seconds(reference_data):
    with (reference_data / "dynamics.csv").open() as file:
        sequences = [list(rows) for _, rows in groupby(csv.DictReader(file), lambda row: row["sequence"])]
    assert len(sequences) == 12
    for first, *rows in sequences:
        x, z, heading, trim = (float(first[name]) for name in ("x", "z", "heading", "trim"))
        world = started(map=ring(), action="wheels", randomization={"trim": trim})
        world.robots["x"], world.robots["z"], world.robots["heading"] = x, z, heading
        for step, row in enumerate(rows[:60], 1):
            world.sampler.records["motor_delay"] = _official_delay(step)
            world.step(world.all, [[float(row["duty_left"]), float(row["duty_right"])]])
        error = math.hypot(world.robots["x"][0] - float(row["x"]), world.robots["z"][0] - float(row["z"]))
        assert error < 1e-3, first["sequence"]


@pytest.mark.parametrize(
    ("changes", "duties", "speed", "turn_rate"),
    [
        ({}, (1, 0.5), 0.45, -1.875),
        ({"speed_scale": 0.5}, (1, 0.5), 0.225, -0.9375),
        ({"turning_strength": 0.6}, (1, 0.5), 0.45, -1.125),
        ({"wheel_distance": 0.2, "motor_speed": 0.5}, (1, 0), 0.25, -2.5),
        ({"trim": 0.1}, (1, 1), 0.6, 0.75),
        ({"dead_band": 0.2}, (0.15, -0.6), -0.15, -1.875),
        ({"symmetric_motors": 0, "right_motor_speed": 0.68}, (1, 1), 0.64, 0.5),
        ({"sample_time": 0.05}, (1, 0.5), 0.45, -1.875),
    ],
)
def test_steady_motion(changes, duties, speed, turn_rate):
    world = on_straight(action="wheels", randomization=changes)
    hold(world, duties, 150)
    assert (world.truth()["speed"][0], world.truth()["turn_rate"][0]) == pytest.approx((speed, turn_rate), abs=1e-4)


@given(st.floats(0, 0.5), st.floats(0.01, 0.05))
def test_a_delay_need_not_be_a_multiple_of_the_sample_time(delay, dt):
    world = on_straight(randomization={"motor_delay": delay, "sample_time": dt, "motor_time_constant": 0.01})
    hold(world, 0, steps := round(1.5 / dt))
    assert world.truth()["x"][0] - 1.5 * TILE == pytest.approx(0.6 * (steps * dt - delay), abs=0.003)


def test_signs():
    truth = on_straight(offset=0.03, angle=0.1).truth()
    assert (truth["offset"][0], truth["angle"][0], truth["curvature"][0]) == pytest.approx((0.03, 0.1, 0), abs=1e-6)
    forward, right = truth["lookahead"][0, 2]
    assert forward == pytest.approx(0.3 * math.cos(0.1) - 0.03 * math.sin(0.1), abs=1e-4)
    assert right == pytest.approx(-0.3 * math.sin(0.1) - 0.03 * math.cos(0.1), abs=1e-4)
    hold(world := on_straight(), 0.2, 15)
    assert min(world.truth()["offset"][0], world.truth()["angle"][0], -world.truth()["turn_rate"][0]) > 0


def test_curvature_is_positive_in_a_left_turn():
    middle = (2.5 + 0.0375) * TILE  # of the curve from east to north, in the bottom right tile
    truth = started(map=ring(pose=(middle, middle, math.pi / 4))).truth()
    assert (truth["offset"][0], truth["angle"][0]) == pytest.approx((0, 0), abs=0.005)
    assert truth["curvature"][0] == pytest.approx(4.0, abs=0.05)


def test_only_advancing_earns_progress():
    def earned(duties):
        return hold(on_straight(action="wheels"), duties, 30).sum()

    assert (earned((0, 0)), earned((1, -1))) == (0, pytest.approx(0, abs=1e-9))
    assert earned((-1, -1)) == pytest.approx(-earned((1, 1)), rel=0.02)
    assert earned((1, 1)) > 12


@pytest.mark.parametrize(
    ("duties", "things", "ending"),
    [
        ((1, 1), (), "running"),
        ((1, 0.9), (), "off_road"),
        ((0.9, 1), (), "off_lane"),
        ((0, 0), (), "stalled"),
        ((1, -1), (), "stalled"),
        ((1, 1), [Thing("duckie", 3 * TILE, 2.7 * TILE + 0.09, 0, 0.06)], "collision"),
        ((1, 1), [Thing("duckie", 3 * TILE, 2.7 * TILE + 0.105, 0, 0.06)], "running"),
        ((1, 1), [Thing("duckie", 3 * TILE, 2.7 * TILE + 0.105, math.pi / 2, 0.06)], "collision"),
        ((1, 1), [Thing("trafficlight", 3 * TILE, 2.7 * TILE, 0, 0.4)], "running"),
    ],
)
def test_endings(duties, things, ending):
    world = on_straight(things=things, action="wheels")
    for _ in range(160):
        if world.step(world.all, [duties])[1][0]:
            break
    assert world.truth()["ending"][0] == ending


@pytest.mark.parametrize(("start", "heading", "leaves_by"), [((1, 0), 0, (3, 0)), ((2, 1), math.pi / 2, (3, 0))])
def test_the_route_goes_straight_on_or_else_right(start, heading, leaves_by):
    west, east, side, grass = Tile("straight", WEST), Tile("straight", EAST), Tile("straight", NORTH), Tile("grass")
    tiles = (
        (Tile("curve_left", WEST), west, Tile("3way_left", WEST), west, Tile("curve_left", NORTH)),
        (side, grass, side, grass, side),
        (Tile("curve_left", SOUTH), east, Tile("3way_right", WEST), east, Tile("curve_left", EAST)),
    )
    x, z = (start[0] + 0.5 + 0.2 * math.sin(heading)) * TILE, (start[1] + 0.5 + 0.2 * math.cos(heading)) * TILE
    world = started(map=Town("theta", tiles, start=Start(start, (x, z, heading))), observation="state")
    visited = []
    for _ in range(90):
        assert not world.step(world.all, pursue(world.observe(world.all)))[1][0]
        visited.append((int(world.robots["x"][0] // TILE), int(world.robots["z"][0] // TILE)))
    assert list(dict.fromkeys(visited))[:3] == [start, (2, 0), leaves_by]


def test_a_late_camera_shows_the_past():
    prompt, late = (started(8, randomization=[CENTRED, {"camera_latency": latency}]) for latency in (0, 0.1))
    frames = []
    for _ in range(20):
        hold(prompt, 0.05, 1), hold(late, 0.05, 1)
        frames.append((prompt.observe(prompt.all), prompt.labels.copy()))
    assert np.array_equal(late.labels, prompt.labels)
    np.testing.assert_allclose(late.seen[:, :2], frames[-4][1][:, :2], atol=1e-4)
    assert (late.observe(late.all) != frames[-4][0]).mean() < 0.002


def test_a_dropped_frame_repeats_the_last_exactly():
    world = started(200, randomization=["visual", {"frame_drops": 0.3, "initial_duty": 1}], size=(24, 32))
    hold(world, 0.3, 8)
    before = world.observe(world.all)
    hold(world, 0.3, 1)
    assert (world.observe(world.all) == before).all(axis=(1, 2, 3)).mean() == pytest.approx(0.3, abs=0.08)
