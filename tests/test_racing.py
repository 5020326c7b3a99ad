import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import hold
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import anylane
from anylane.common.resize import area_resize
from anylane.randomization.streams import episode_keys
from anylane.worlds.outlines import add_quad
from anylane.worlds.racing import columns, track
from anylane.worlds.racing.parameters import PARAMETERS
from anylane.worlds.racing.render.canvas import View
from anylane.worlds.racing.world import RacingWorld

ID = "anylane/Racing-v0"


def racing(count=1, randomization="none", seed=0, **options):
    world = RacingWorld(count, randomization=randomization, **options)
    world.reset(world.all, episode_keys(seed + world.all))
    return world


def on_a_circle(tiles=400, **randomization):
    """Counter-clockwise from (radius, 0)."""
    world, angles = racing(1, randomization), np.arange(tiles) * 2 * np.pi / tiles
    radius = tiles * track.STRIDE / (2 * np.pi)
    world.lay(0, np.column_stack([radius * np.cos(angles), radius * np.sin(angles), angles]))
    return world


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize("options", [{}, {"continuous": False, "randomization": "all"}])
def test_the_checker_passes(options):
    check_env(gym.make(ID, render_mode="rgb_array", **options).unwrapped)


def test_the_spaces_and_the_time_limit_are_those_of_car_racing():
    env = gym.make(ID)
    assert env.observation_space == gym.spaces.Box(0, 255, (96, 96, 3), np.uint8)
    assert env.action_space == gym.spaces.Box(np.float32([-1, 0, 0]), np.float32([1, 1, 1]))
    assert (gym.make(ID, continuous=False).action_space, env.spec.max_episode_steps) == (gym.spaces.Discrete(5), 1000)


def test_tracks_are_closed_and_as_long_as_car_racings():
    world = racing(300)
    tiles = world.cars["tiles"]
    assert (tiles.mean(), tiles.std()) == pytest.approx((294, 23), abs=4)
    for points, count in zip(world.tracks, tiles, strict=True):
        strides = np.linalg.norm(points[:count, :2] - np.roll(points[:count, :2], 1, axis=0), axis=1)
        np.testing.assert_allclose(strides[1:], 3.5, atol=1e-3)
        assert strides[0] < 11
        assert 0 < np.count_nonzero(points[:count, track.KERB]) < count / 2


def test_randomization_changes_no_track_and_no_start():
    plain, coloured, varied = (racing(8, name) for name in ("none", "gymnasium", "all"))
    for other in (coloured, varied):
        assert np.array_equal(plain.tracks, other.tracks)
        assert np.array_equal(plain.labels, other.labels)
    assert len(set(plain.tracks[:, 50, track.X])) == 8


def test_gymnasiums_scheme_draws_its_colours_and_nothing_else():
    world = racing(500, ["all", "Gymnasium"])
    drawn = dict(zip(world.sampler.names, world.sampler.values.T, strict=True))
    for name in ("road_red", "grass_blue"):
        assert (drawn[name].min(), drawn[name].max()) == pytest.approx((0, 210), abs=3)
    assert (set(drawn["square_channel"]), set(drawn["square_contrast"])) == ({0, 1, 2}, {20})
    assert not drawn["grass_texture"].any()
    assert (str(world.randomization), str(racing(1, "gymnasium").randomization)) == ("dynamics, gymnasium", "gymnasium")
    with pytest.raises(anylane.UserError, match="did you mean 'gymnasium'"):
        racing(1, "gymnasum")
    with pytest.raises(anylane.UserError, match="unknown randomization"):
        gym.make("anylane/Lane-v0", randomization="gymnasium")


def test_a_lap_pays_a_thousand_less_a_tenth_for_each_step():
    world, total, is_over = on_a_circle(200), 0, False
    while not is_over:
        reward, terminated, truncated = world.step(world.all, world.fair_actions())
        total, is_over = total + reward[0], terminated[0] or truncated[0]
    assert (world.truth()["ending"][0], world.succeeded()[0]) == ("lap", True)
    assert total == pytest.approx(1000 - 0.1 * world.steps[0])


@pytest.mark.parametrize("action", [(0, 0, 0), (0, 0, 1), (1, 1, 0)])
def test_parking_and_spinning_earn_only_the_tiles_at_the_start(action):
    assert hold(on_a_circle(), action, 300).sum() < 0


def test_leaving_the_field_costs_a_hundred():
    world = on_a_circle(start_angle=np.pi / 2, start_speed=100)
    rewards = hold(world, (0, 0, 0), 56)  # 333.3 - 222.8 units at 2 a step
    assert (rewards[-2:, 0].tolist(), world.truth()["ending"][0]) == ([pytest.approx(-0.1), -100], "off_field")
    assert not world.succeeded()[0]


def test_a_car_that_crosses_the_grass_touches_the_far_side():
    world = on_a_circle(100, start_angle=-np.pi / 2, start_speed=50)
    hold(world, (0, 0, 0), 112)
    assert world.tracks[0, :100, track.TOUCHED].nonzero()[0].tolist() == [0, 1, 50, 51]
    assert world.labels[0, columns.OFFSET] == pytest.approx(0.6, abs=0.1)


def test_labels_are_positive_to_the_right():
    labels = on_a_circle(start_offset=2, start_angle=0.1, start_speed=30).labels[0]
    assert labels[: columns.TURN_RATE] == pytest.approx([2, 0.1, 30, 0], abs=1e-3)
    radius = 400 * 3.5 / (2 * np.pi)
    forward, right = radius * np.sin(36 / radius), radius * (np.cos(36 / radius) - 1) - 2
    turned = forward * np.cos(0.1) + right * np.sin(0.1), right * np.cos(0.1) - forward * np.sin(0.1)
    assert labels[-2:] == pytest.approx(turned, abs=0.02)


def test_discrete_actions_are_nothing_right_left_gas_and_brake():
    world = racing(5, {"start_speed": 30}, continuous=False)
    for _ in range(10):
        world.step(world.all, np.arange(5))
    truth = world.truth()
    assert np.sign(truth["turn_rate"].round(3)).tolist() == [0, -1, 1, 0, 0]
    assert truth["speed"][4] < truth["speed"][0] == pytest.approx(30)
    assert truth["speed"][3] > 31


def test_an_action_arrives_after_its_delay():
    world, angles = racing(1, {"action_delay": 0.06}), []
    for _ in range(5):
        world.step(world.all, [(1, 0, 0)])
        angles.append(world.labels[0, columns.WHEEL_ANGLE])
    assert angles == pytest.approx([0, 0, 0, 0.06, 0.12])


@pytest.mark.parametrize(
    ("continuous", "action"),
    [(True, [0, np.nan, 0]), (True, 3), (False, 5), (False, 1.5), (False, "gas"), (False, None)],
)
def test_a_bad_action_is_refused(continuous, action):
    env = gym.make(ID, continuous=continuous).unwrapped
    env.reset(seed=0)
    with pytest.raises(anylane.UserError):
        env.step(action)
    assert env.world.steps[0] == 0


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda each: each.name)
def test_no_parameter_is_dead_and_its_limits_are_safe(parameter):
    def drive(value):
        world = racing(2, {**parameter.needs, parameter.name: value})
        hold(world, (0, 1, 0), 50), hold(world, (0.1, 0, 0.1), 15), hold(world, (-0.3, 1, 0), 15)
        assert np.isfinite(world.labels).all()
        return world.observe(world.all) if parameter.group == "visual" else world.labels

    assert not np.array_equal(*map(drive, parameter.limits))


@given(st.lists(st.tuples(st.floats(-6, 14), st.floats(-6, 14)), min_size=3, max_size=3))
def test_a_shape_covers_pixels_by_its_area(corners):
    plane, fine = np.zeros((9, 8)), Image.new("F", (1600, 1600))
    add_quad(plane, View(8, 8, *[None] * 7), *corners, corners[0], 1.0)
    ImageDraw.Draw(fine).polygon([(200 * x, 200 * y) for x, y in corners], 1)
    np.testing.assert_allclose(abs(plane.cumsum(axis=0))[:8], fine.reduce(200), atol=0.03)


def test_the_frame_has_car_racings_colours_and_instruments():
    world = on_a_circle(start_speed=50)
    world.cars["time"], world.cars["turn_rate"] = 1, -2.5
    frame = world.observe(world.all)[0].astype(int)
    assert (frame[72, 48].tolist(), frame[72, 54].tolist()) == ([202, 0, 0], [100, 100, 100])
    assert {tuple(pixel) for pixel in frame[:84:7, 70::5].reshape(-1, 3).tolist()} >= {(100, 202, 100), (100, 228, 100)}
    # Bars of 21 by 25 and of 51 by 41 canvas pixels
    area = 96 * 96 / (1000 * 800)
    assert frame[84:, 12:16, 1].sum() / 253 == pytest.approx(21 * 25 * area, rel=0.01)
    assert frame[84:, 72:, 0].sum() / 253 == pytest.approx(51 * 41 * area, rel=0.01)
    assert not frame[84:, 60:72].any()


@pytest.mark.parametrize("steps", [0, 20, 200])
def test_a_small_frame_is_the_large_one_shrunk_and_drawing_leaves_nothing_behind(steps):
    world = racing(4, "gymnasium")
    for _ in range(steps):
        world.step(world.all, world.fair_actions())
    large, small = world.observe(world.all), world.render(world.all, "randomized", (48, 48))
    assert abs(np.stack([area_resize(each, (48, 48)) for each in large]).astype(int) - small).mean() < 0.6
    assert np.array_equal(world.observe(world.all[::-1])[::-1], large)


def test_a_function_is_evaluated_with_either_kind_of_action():
    choosing, steering = (anylane.evaluate(lambda _, a=a: a, world="racing", episodes=2) for a in (3, (0, 0.2, 0)))
    assert choosing.summary == steering.summary
    assert (choosing.endings, choosing.summary["laps_pct"]) == ({"off_field": 2}, 0)
    first = choosing.episodes[0]
    # The last step's cost and tiles give way to the hundred.
    assert first["score"] == pytest.approx(10 * first["tiles_pct"] - 0.1 * (first["race_steps"] - 1) - 100)


def test_a_small_frame_has_the_noise_of_a_shrunk_one():
    world = racing(1, {"pixel_noise": 40})
    world.cars["time"] = 1
    frames = area_resize(world.observe(world.all)[0], (48, 48)), world.render(world.all, "randomized", (48, 48))[0]
    shrunk, small = (frame[:30, 30:, 2].std() for frame in frames)
    assert small == pytest.approx(shrunk, rel=0.15)
