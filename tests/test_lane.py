"""The Lane world, against geometry worked out on the plane and against the Duckie world's motors."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import CENTRED, hold, on_straight, pursue

import anylane
from anylane.randomization.streams import episode_keys
from anylane.worlds.lane.parameters import PARAMETERS
from anylane.worlds.lane.world import LaneWorld
from anylane.worlds.wheeled.columns import LOOKAHEAD

STILL = CENTRED | {"initial_duty": 0}


def lane(count=1, randomization="none", **options):
    world = LaneWorld(count, randomization=randomization, **options)
    world.reset(world.all, episode_keys(world.all))
    return world


def test_it_is_a_gymnasium_environment():
    check_env(gym.make("anylane/Lane-v0", randomization="all", render_mode="rgb_array").unwrapped)


def test_its_randomization_is_table_2():
    world = lane(4000, "all")
    drawn = {
        name: (each.min(), each.max()) for name, each in zip(world.sampler.names, world.sampler.values.T, strict=True)
    }
    motor = {"motor_speed": (0.5, 0.7), "motor_delay": (0.08, 0.16), "motor_time_constant": (0.2, 0.3)}
    table = motor | {f"right_{name}": ends for name, ends in motor.items()}
    table |= {"sample_time": (0.01, 0.05), "wheel_distance": (0.14, 0.18), "symmetric_motors": (0, 1)}
    table |= {"track_curvature": (-8, 8), "segment_length": (0.25, 0.75), "initial_duty": (0, 1)}
    table |= {"start_angle": (-0.15, 0.15), "start_offset": (-0.05, 0.05)}
    varying = {name: ends for name, ends in drawn.items() if ends[0] < ends[1]}
    assert varying == {name: pytest.approx(ends, abs=0.01 * (ends[1] - ends[0])) for name, ends in table.items()}
    assert np.array_equal(world.tracks, lane(4000).tracks)


@pytest.mark.parametrize("seed", range(4))
def test_the_pose_and_the_points_ahead_are_those_of_the_plane(seed):
    """The robot and the lane are each integrated in fine steps, as complex numbers with the left imaginary."""
    world = LaneWorld(randomization=["all", {"segment_length": [0.1, 0.5]}])
    world.reset(world.all, episode_keys(np.array([seed])))
    place, heading, segments, rows = -1j * world.labels[0, 0], -float(world.labels[0, 1]), {}, []
    for _ in range(150):
        segments |= dict(enumerate(world.tracks[0].tolist(), world.robots["segment"][0]))
        if world.step(world.all, 1.6 * pursue(world.seen))[1].any():
            break
        robot = world.robots[0]
        turns = heading + robot["turn_rate"] * robot["dt"] * (np.arange(100) + 0.5) / 100
        place += robot["speed"] * robot["dt"] * np.exp(1j * turns).mean()
        heading += robot["turn_rate"] * robot["dt"]
        along = sum(segments[each][1] for each in range(robot["segment"])) + robot["along"]
        rows.append((place, heading, along, world.labels[0].copy()))

    curvatures, lengths = np.array(list(segments.values())).T
    fine = np.arange(0, lengths.sum(), 1e-5)
    directions = np.interp(fine, [0, *lengths.cumsum()], [0, *(curvatures * lengths).cumsum()])
    centre = np.cumsum(np.exp(1j * directions)) * 1e-5
    assert len(segments) > 9
    for place, heading, along, labels in rows[:-5]:
        points = np.round((along + np.array([0, *LOOKAHEAD])) * 1e5).astype(int)
        beside = (place - centre[points[0]]) / np.exp(1j * directions[points[0]])
        assert (beside.real, -beside.imag, directions[points[0]] - heading) == pytest.approx((0, *labels[:2]), abs=2e-4)
        seen = (centre[points[1:]] - place) / np.exp(1j * heading)
        np.testing.assert_allclose(labels[5:], np.column_stack([seen.real, -seen.imag]).ravel(), atol=2e-4)


def test_its_motors_and_reward_are_those_of_the_duckie_world():
    same = {"sample_time": 0.021, "motor_delay": 0.13, "motor_time_constant": 0.27, "trim": 0.02, "initial_duty": 0.4}
    ours, theirs = lane(1, CENTRED | same | {"track_curvature": 0}), on_straight(randomization=same)
    np.testing.assert_allclose(hold(ours, [0.05], 30), hold(theirs, [0.05], 30), atol=1e-4)
    np.testing.assert_allclose(ours.labels[:, :2], theirs.labels[:, :2], atol=1e-4)


def test_a_delay_need_not_be_a_multiple_of_the_sample_time():
    speeds = hold(lane(1, STILL | {"track_curvature": 0, "sample_time": 0.04, "motor_delay": 0.11}), [0], 3)[:, 0]
    assert speeds == pytest.approx([0, 0, 0.6 * 0.25 * (1 - np.exp(-0.04 / (0.233 * 0.78487)))], abs=1e-6)


def test_the_outer_wheel_sets_the_speed_in_a_turn():
    world = lane(1, STILL | {"track_curvature": 5, "motor_delay": 0, "motor_time_constant": 0.01})
    assert hold(world, [-5 * 0.08], 200)[-1] == pytest.approx(0.6 / 1.4, abs=2e-3)
    assert not world.terminated().any()


@pytest.mark.parametrize(("duties", "ending"), [((1, 0.7), "off_lane"), ((0, 0), "stalled"), ((1, -1), "stalled")])
def test_endings(duties, ending):
    world = lane(1, STILL | {"track_curvature": 0}, action="wheels")
    hold(world, duties, 160)
    assert world.truth()["ending"][0] == ending


def test_noise_has_its_deviation_and_leaves_the_truth_alone():
    plain, noisy = (lane(4000, STILL | {"observation_noise": level}) for level in (0, 0.5))
    assert np.array_equal(plain.labels, noisy.labels)
    assert (noisy.seen - noisy.labels).std(axis=0)[:3] == pytest.approx([0.02, 0.125, 2], rel=0.05)
    quick = STILL | {"motor_delay": 0, "motor_time_constant": 0.01, "sample_time": 0.2, "action_noise": 0.1}
    hold(world := lane(4000, quick, action="wheels"), (0.5, 0.5), 1)
    assert np.cov(world.truth()["wheel_speeds"].T / 0.06) == pytest.approx(np.eye(2), abs=0.08)


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda each: each.name)
def test_no_parameter_is_dead_and_its_limits_are_safe(parameter):
    def drive(value):
        world = lane(8, ["all", {**parameter.needs, parameter.name: value}], action="wheels")
        hold(world, (0.9, 0.6), 60)
        assert np.isfinite(world.seen).all()
        return world.seen

    assert not np.array_equal(*map(drive, parameter.limits))


def test_the_picture_shows_a_left_turn_on_the_left():
    picture = lane(1, STILL | {"track_curvature": 3}).render(0, "top_down")[0].astype(int)
    columns = np.nonzero((picture[..., 0] > 130) & (picture[..., 1] > 120))[1]
    assert len(columns) > 20
    assert columns.mean() < 65


def test_a_function_is_evaluated_on_the_state():
    result = anylane.evaluate(lambda state: 1.6 * pursue(state), world="lane", episodes=2)
    assert (result.world, result.summary["completion_pct"] > 20) == ("lane", True)
    with pytest.raises(anylane.UserError, match="its own tracks"):
        anylane.evaluate(pursue, world="lane", town_seed=1)
