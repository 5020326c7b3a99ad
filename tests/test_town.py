"""The Town world, against the figures of gym-carla and of CARLA's Lincoln."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import overlapping_vehicles

import anylane
from anylane.common.errors import UserError
from anylane.randomization.settings import Randomization
from anylane.worlds import WORLDS
from anylane.worlds.town.parameters import PARAMETERS
from anylane.worlds.town.roads.generator import generate
from anylane.worlds.town.roads.ground import pack_ground
from anylane.worlds.town.roads.layout import ROAD, SIDEWALK, WHITE, Lane, Layout, beside
from anylane.worlds.town.roads.packing import pack_network
from anylane.worlds.town.roads.sources import Town
from anylane.worlds.town.world import TownWorld


def streets(*ends):
    layout = Layout()
    for start, end in ends:
        line = np.linspace(start, end, 600)
        layout.add_lane(Lane(line, len(layout.lanes), kerb=2))
        layout.add_strip(ROAD, beside(line, -2), beside(line, 2))
        layout.add_strip(SIDEWALK, beside(line, 2), beside(line, 5))
        layout.add_line(WHITE, beside(line, -1.875), is_broken=False)
    return Town("streets", pack_network(layout), pack_ground(layout), np.zeros((0, 2)))


EAST = ((0, 0, 0), (300, 0, 0))
STRAIGHT = streets(EAST)


def begun(count=1, town=STRAIGHT, along=10.0, **options):
    """On the first lane, alone."""
    world = TownWorld(count, town=town, **{"vehicles": 1, **options})
    world.reset(world.all, np.arange(count, dtype=np.uint64))
    if along is not None:
        world.place(np.zeros(count, int), np.full(count, along))
    return world


def add_vehicle(world, lane, along, speed=0):
    """It cruises at that speed."""
    world.cars["vehicles"] = 2
    vehicle, own = world.vehicles[0, 1], world.town.network.lanes[lane]
    vehicle["lane"], vehicle["along"], vehicle["ticket"] = lane, along, 0
    vehicle["speed"] = vehicle["cruise"] = vehicle["safe_speed"] = speed
    vehicle["passage"] = lane if own["junction"] >= 0 else own["usual_next"]
    world.boxes["half_length"][0, 0, 1], world.boxes["half_width"][0, 0, 1] = 2.5, 1


def hold(world, action, steps):
    for _ in range(steps):
        reward, terminated, _ = world.step(world.all, [action] * world.num_envs)
    return reward[0], terminated[0]


def drive(world, speed=None, steps=1000):
    returns = np.zeros(world.num_envs)
    for _ in range(steps):
        envs = np.flatnonzero(~world.terminated())
        returns[envs] += world.step(envs, world.fair_actions(speed))[0][envs]
    return returns


@pytest.mark.parametrize("options", [{}, {"continuous": False, "lidar": True, "walkers": 3, "past_steps": 2}])
@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
def test_it_is_a_gymnasium_environment(options):
    check_env(gym.make("anylane/Town-v0", **options).unwrapped, skip_render_check=True)


def test_batches_hand_over_the_last_observation_of_a_time_out():
    options = {"max_episode_steps": 2, "vehicles": 10}
    envs, venv = (
        gym.make_vec("anylane/Town-v0", 3, autoreset_mode="same_step", **options),
        anylane.make_sb3("town", 3, seed=5, **options),
    )
    envs.reset(seed=5), venv.reset()
    for _ in range(2):
        seen, _, terminated, truncated, info = envs.step(np.tile([3, 0], (3, 1)))
        same, _, _, infos = venv.step(np.tile([3, 0], (3, 1)))
    assert truncated.all()
    assert not terminated.any()
    for name in ("birdeye", "state"):
        np.testing.assert_array_equal(seen[name], same[name])
        np.testing.assert_array_equal(info["final_obs"][2][name], infos[2]["terminal_observation"][name])
    assert (info["final_obs"][2]["state"][2] > 1, seen["state"][2, 2]) == (True, 0)


def test_an_episode_is_its_key_in_any_batch_and_under_any_physics():
    alone, batch, varied = TownWorld(walkers=5), TownWorld(3, walkers=5), TownWorld(randomization="all")
    for world, keys in ((alone, [7]), (batch, [1, 7, 2]), (varied, [7])):
        world.reset(world.all, np.array(keys, np.uint64))
    np.testing.assert_array_equal(alone.routes, varied.routes)
    assert drive(alone, steps=200)[0] == drive(batch, steps=200)[1]
    np.testing.assert_array_equal(alone.boxes[0], batch.boxes[1])


@pytest.mark.parametrize(("throttle", "seconds"), [(1, 1.25), (0.75, 2.4), (0.5, 10)])
def test_the_time_to_8_m_s_is_carlas(throttle, seconds):
    world, steps = begun(), 0
    while world.cars["speed"][0] < 8:
        hold(world, [3 * throttle, 0], 1)
        steps += 1
    assert steps / 10 == pytest.approx(seconds, rel=0.2)


def test_braking_and_turning_are_carlas():
    world = begun(randomization={"out_lane_thres": 6})
    world.cars["speed"] = 8
    hold(world, [-3, 0], 1)
    assert (8 - world.cars["speed"][0]) / 0.1 == pytest.approx(3.75 + 0.7, abs=0.05)
    for _ in range(8):
        world.cars["speed"] = 8
        hold(world, [1.12, 0.2], 1)
    assert 8 / world.cars["turn_rate"][0] == pytest.approx(13.1, abs=0.2)
    assert world.labels[0, 0] > 0 < world.labels[0, 1]  # gym-carla's state is positive to the left
    assert world.truth()["offset"][0] < 0


def test_the_reward_is_gym_carlas():
    world = begun()
    assert hold(world, [0, 0], 1) == (pytest.approx(-0.1), False)
    for speed, steer in ((7, 0), (7, 0.2), (9, 0)):
        world.cars["speed"] = speed
        reward, _ = hold(world, [0, steer], 1)
        u = world.cars["east_speed"][0]
        assert reward == pytest.approx(u - 10 * (speed > 8) - 5 * steer**2 - 0.2 * steer * u**2 - 0.1, abs=1e-4)
    world = begun(randomization={"start_offset": 2.1})
    world.cars["ending"] = 0
    assert (*hold(world, [0, 0], 1), world.truth()["ending"][0]) == (pytest.approx(-1.1), True, "off_lane")
    add_vehicle(world := begun(), 0, 14.5)
    assert (*hold(world, [0, 0], 1), world.truth()["ending"][0]) == (pytest.approx(-200.1), True, "collision")


def test_discrete_actions_and_the_thesiss_values():
    world = begun(9, continuous=False, randomization={"discrete_acc": 6, "discrete_steer": 0.1})
    world.step(world.all, np.arange(9))
    wanted = [(throttle, brake, steer) for throttle, brake in ((0, 0.75), (0, 0), (1, 0)) for steer in (-0.1, 0, 0.1)]
    np.testing.assert_allclose(world.cars["controls"][:, 1], wanted, atol=1e-7)
    drawn = Randomization(PARAMETERS).overlay("thesis")
    assert [drawn.span(each) for each in PARAMETERS[:4]] == [(1.5, 6), (0.1, 0.4), (1, 4), (1, 1)]


def test_the_route_is_gym_carlas_buffer():
    world = begun()
    assert world.routes[0, :, 0] == pytest.approx(np.arange(15, 75, 5), abs=1e-3)
    while world.cars["x"][0] < 31.5:  # within 4 m of the one at 35
        hold(world, [1.5, 0], 1)
    assert world.routes[0, :2, 0] == pytest.approx([30, 35], abs=1e-3)


@pytest.mark.parametrize(("ahead", "flag"), [(14, 1), (16, 0), (-8, 0)])
def test_the_state_tells_of_a_vehicle_ahead(ahead, flag):
    add_vehicle(world := begun(), 0, 10 + ahead)
    hold(world, [0, 0], 1)
    assert world.observe(world.all)["state"][0].tolist() == pytest.approx([0, 0, 0, flag], abs=1e-5)


def test_the_birdeye_has_gym_carlas_places_and_colours():
    add_vehicle(world := begun(resolution=256), 0, 25)
    hold(world, [0, 0], 1)
    image = world.observe(world.all)["birdeye"][0]
    red = np.argwhere((image == (255, 0, 0)).all(axis=2))
    assert (*(red.mean(axis=0) + 0.5), *(np.ptp(red, axis=0) + 1)) == pytest.approx((160, 128, 39, 17), abs=1)
    wanted = {(40, 128): (0, 255, 0), (100, 119): (0, 0, 255), (100, 116): (46, 52, 54), (100, 150): (136, 138, 133)}
    wanted |= {(100, 112): (186, 189, 182), (100, 100): (0, 0, 0), (130, 128): (46, 52, 54)}
    assert {place: tuple(image[place]) for place in wanted} == wanted


def test_a_small_birdeye_is_a_large_one_shrunk():
    world = TownWorld(12, walkers=50)
    world.reset(world.all, np.arange(12, dtype=np.uint64))
    drive(world, steps=120)
    large, small = (world.render(world.all, "birdeye", (side, side)).astype(float) for side in (256, 64))
    assert abs(large.reshape(12, 64, 4, 64, 4, 3).mean(axis=(2, 4)) - small).mean() < 1


def test_older_boxes_are_paler_and_the_route_can_be_hidden():
    add_vehicle(world := begun(past_steps=2, show_route=False, resolution=256), 0, 20, speed=10)
    hold(world, [0, 0], 2)
    assert world.observe(world.all)["birdeye"][0, [64, 88, 110], 128].tolist() == [
        [0, 255, 0],
        [102, 255, 102],
        [46, 52, 54],
    ]


def test_the_lidar_sees_a_vehicles_back_and_no_ground_behind_it():
    add_vehicle(world := begun(lidar=True), 0, 20.2)
    hold(world, [0, 0], 1)
    image = world.observe(world.all)["lidar"][0]
    rows, columns = image[..., 1].nonzero()
    assert (rows.max(), rows.min() >= 14, columns.min(), columns.max()) == (24, True, 30, 33)
    assert not image[:23, 31:33, 0].any()
    assert image[:23, :20, 0].any()
    assert image[:29, 31, 2].all()


@pytest.mark.parametrize(("height", "ending"), [(0, "collision"), (6, "running")])
def test_height_counts(height, ending):
    world = begun(town=streets(EAST, ((30, -100, height), (30, 200, height))))
    assert (world.town.network.lanes["junction"] >= 0).sum() == (0 if height else 2)
    points, lanes = world.town.network.points, world.town.network.lanes
    crossing = np.where(points["source"] == 1, abs(points["y"]), np.inf).argmin()
    lane = np.searchsorted(lanes["first_point"], crossing, "right") - 1
    add_vehicle(world, lane, (crossing - lanes["first_point"][lane]) / lanes["per_metre"][lane])
    drive(world, 6, 60)
    assert world.truth()["ending"][0] == ending


@pytest.mark.parametrize(("ego_distance", "other_distance"), [(30, 40), (40, 30), (35, 35.5)])
def test_the_first_to_come_crosses_first_whoever_it_is(ego_distance, other_distance):
    world = begun(town=streets(EAST, ((100, -100, 0), (100, 200, 0))), along=100.0 - ego_distance)
    add_vehicle(world, 1, 100 - other_distance, speed=7.7)
    assert world.town.network.points["source"][world.town.network.lanes["first_point"][1]] == 1
    world.cars["speed"], crossed = 7.7, []
    for _ in range(150):
        drive(world, steps=1)
        crossed += ["ego"] * bool(world.cars["x"][0] > 100) + ["other"] * bool(world.boxes["y"][0, 0, 1] > 0)
    assert (crossed[0], set(crossed[-2:])) == ("ego" if ego_distance < other_distance else "other", {"ego", "other"})
    assert not world.terminated()[0]


def test_traffic_stops_behind_a_standing_ego():
    add_vehicle(world := begun(along=100.0), 0, 20, speed=8)
    assert not hold(world, [0, 0], 200)[1]
    assert (world.vehicles["speed"][0, 1], world.boxes["x"][0, 0, 1]) == pytest.approx((0, 92.7), abs=0.1)


def test_a_dead_end_ends_the_route_and_sends_traffic_elsewhere():
    add_vehicle(world := begun(along=200.0), 0, 280, speed=8)
    drive(world, steps=30)
    assert world.boxes["x"][0, 0, 1] < 280
    drive(world, steps=200)
    assert (world.truth()["ending"][0], world.succeeded()[0], world.completion()[0]) == ("arrived", True, 1)


def test_every_seed_gives_a_town_in_which_no_crossing_is_a_dead_end():
    for seed in range(40):
        assert sum(not lane.successors for lane in generate(seed)[0].lanes) == 2


@pytest.mark.parametrize("seed", range(4))
def test_generated_towns_can_be_driven_and_their_traffic_matters(seed):
    lanes = (world := begun(12, None, None, town_seed=seed, vehicles=100)).town.network.lanes
    assert (lanes["nexts"] == 0).any()
    assert world.town.network.points["z"].max() > 6
    assert (world.truth()["vehicles"] == 100).all()
    assert drive(world).mean() > 5000
    assert world.succeeded().mean() > 0.9
    assert overlapping_vehicles(world) == 0
    world.reset(world.all, world.keys)
    drive(world, speed=8)
    assert np.mean(world.truth()["ending"] == "collision") > 0.5


def test_walkers_cross_and_are_never_run_over_by_traffic():
    world, crossings = begun(2, None, None, vehicles=100, walkers=200), 0
    for _ in range(60):
        hold(world, [0, 0], 10)
        crossings += (world.walkers["right"] < 1).sum()
        for boxes in world.boxes[:, 0]:
            walkers, others = boxes[:200, None], boxes[201:301]
            east, north = walkers["x"] - others["x"], walkers["y"] - others["y"]
            along, across = east * others["cos"] + north * others["sin"], east * others["sin"] - north * others["cos"]
            is_moving, is_level = world.vehicles["speed"][0, 1:101] > 1, abs(walkers["z"] - others["z"]) < 3
            assert not ((abs(along) < 1.8) & (abs(across) < 0.8) & is_level & is_moving).any()
    assert crossings > 100


def test_the_roundabout_task_ends_at_an_exit():
    world = begun(6, None, None, task="roundabout", vehicles=30)
    assert np.hypot(*(world.town.roundabout[0] - np.column_stack([world.cars["x"], world.cars["y"]])).T).max() < 5.5
    drive(world, steps=400)
    assert set(world.truth()["ending"]) == {"arrived"}
    assert np.hypot(*(world.town.roundabout[0] - np.column_stack([world.cars["x"], world.cars["y"]])).T).min() > 40


def test_a_range_of_densities_stops_at_the_room_that_there_is():
    world = begun(32, None, None, vehicles=300, randomization="all")
    assert world.truth()["vehicles"].min() < 200 < world.truth()["vehicles"].max() == world.town.room


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda each: each.name)
def test_no_parameter_is_dead_and_none_breaks_the_world(parameter):
    outcomes = []
    for value in parameter.limits:
        world = begun(3, None, None, vehicles=100, randomization={parameter.name: value})
        returns = drive(world, steps=200) + [hold(world, [3, 0.3], 1)[0] for _ in range(20)][5]
        assert np.isfinite([*world.labels.flat, *returns]).all()
        outcomes.append((returns.tolist(), world.cars["x"].tolist()))
    assert outcomes[0] != outcomes[1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vehicles": 5000}, "has room for"),
        ({"vehicles": 300, "randomization": "traffic_density=2"}, "not 600; add traffic_density=1"),
        ({"behind": 40}, "part of the view_range"),
        ({"task": "roundabot"}, "did you mean 'roundabout'"),
        ({"resolutoin": 32}, "did you mean 'resolution'"),
        ({"town": "Town33"}, "did you mean 'Town03'"),
        ({"town": STRAIGHT, "vehicles": 1, "task": "roundabout"}, "not streets"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(UserError, match=words):
        gym.make("anylane/Town-v0", **options)


def dimension(name, default, low=0.5, high=2.0):
    return {"name": name, "default": default, "multiplier_min": low, "multiplier_max": high}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_domain_randomizers_files_work_in_every_world(tmp_path, encoding):
    names = {"town": "discrete_acc", "racing": "power", "lane": "motor_speed", "duckie": "motor_speed"}
    for world, name in names.items():
        text = json.dumps({"env": "any-v0", "dimensions": [dimension(name, 0.8, 0.5, 1.25)]}, indent="\t")
        (file := tmp_path / "ranges.json").write_text(text, encoding, newline="\r\n")
        ranges = Randomization(WORLDS[world].parameters).overlay(file)
        assert {key: each.span for key, each in ranges.changes().items()} == {name: (0.4, 1)}


@pytest.mark.parametrize(
    ("dimensions", "words"),
    [
        ([dimension("mass", 1), dimension("mass", 1)], "'mass' is given twice"),
        ([dimension("mass", 1, 2, 1)], "above its multiplier_max"),
        ([dimension("mas", 1)], "did you mean 'mass'"),
        ([{"name": "mass", "default": 1}], "multiplier_min"),
        ([dimension("mass", 3)], "outside the limits"),
    ],
)
def test_their_mistakes_name_the_file(tmp_path, dimensions, words):
    (file := tmp_path / "ranges.json").write_text(json.dumps({"dimensions": dimensions}))
    with pytest.raises(UserError, match=f"ranges.json.*{words}"):
        Randomization(PARAMETERS).overlay(file)
