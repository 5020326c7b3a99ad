"""The bridge, against a double of the server."""

import math

import gymnasium as gym
import numpy as np
import pytest
import torch

import anylane
from anylane.common.errors import UserError
from anylane.runs.folder import Run
from anylane.runs.resolve import resolve
from anylane.runs.stage import train_stage

carla = pytest.importorskip("carla")
from carla_double import Server  # noqa: E402


@pytest.fixture
def server(monkeypatch, towns):
    double = Server(towns)
    monkeypatch.setattr(carla, "Client", double.connect)
    return double


def make(**options):
    return gym.make("anylane/Carla-v0", **{"town": "Town02", "vehicles": 5, **options})


def vehicles(server):
    return [each for each in server.actors.values() if each.type_id.startswith("vehicle")]


def assert_left_as_found(server):
    assert not server.actors
    assert not server.was_listening
    assert not (server.settings.synchronous_mode)
    assert not (server.settings.no_rendering_mode)
    assert not (server.is_manager_synchronous)
    assert server.manager_port is None
    assert server.weather == carla.WeatherParameters.WetSunset


def test_it_has_the_embedded_worlds_start_observations_and_reward(server):
    with make(vehicles=0) as outside, gym.make("anylane/Town-v0", town="Town02", vehicles=0) as own:
        assert (outside.observation_space, outside.action_space) == (own.observation_space, own.action_space)
        (seen, _), (wanted, _) = outside.reset(seed=4), own.reset(seed=4)
        assert abs(seen["birdeye"].astype(int) - wanted["birdeye"]).mean() < 0.1
        np.testing.assert_allclose(seen["state"], wanted["state"], atol=1e-3)
        returns = np.zeros(2)
        for _ in range(300):
            for number, env in enumerate((outside, own)):
                _, reward, terminated, _, _ = env.step(env.unwrapped.world.fair_actions(5)[0])
                returns[number] += reward
                assert not terminated
        assert returns[0] == pytest.approx(returns[1], rel=0.05)


def test_actions_become_gym_carlas_controls(server):
    with make(continuous=False, vehicles=0) as env:
        env.reset(seed=0)
        for action, wanted in {8: (1, -0.2, 0), 0: (0, 0.2, 0.375), 4: (0, 0, 0)}.items():
            info = env.step(action)[4]
            control = vehicles(server)[0].control
            assert (control.throttle, control.steer, control.brake) == pytest.approx(wanted)
            assert np.sign(info["turn_rate"]) == -np.sign(wanted[1])


def test_actors_are_reused_seeded_and_cleaned_up(server):
    with make(
        host="elsewhere", port=3000, timeout=7, walkers=2, lidar=True, randomization="traffic_density=[0.5, 2]"
    ) as env:
        assert (server.address, server.timeout, server.manager_port, server.loads) == (("elsewhere", 3000), 7, 9000, 1)
        seeds = []
        for seed in (*range(12), 0):
            info = env.reset(seed=seed)[1]
            seeds.append(server.seed)
            assert sum(each.has_autopilot for each in vehicles(server)) == info["vehicles"]
        assert seeds[0] == seeds[-1] != seeds[1]
        assert server.settings.fixed_delta_seconds == 0.1
        assert server.spawns == len(server.actors) <= 11 + 4 + 2
        assert {each.type_id for each in vehicles(server)} == {"vehicle.audi.a2", "vehicle.lincoln.mkz_2017"}
    assert_left_as_found(server)


def test_sensor_data_is_that_of_the_tick(server):
    with make(camera=True, lidar=True) as env:
        env.reset(seed=0)
        assert not server.settings.no_rendering_mode
        for _ in range(3):
            seen = env.step([1, 0])[0]
            assert env.observation_space.contains(seen)
            assert seen["camera"][0, 0].tolist() == [server.frame, 2, 1]
        assert np.argwhere(seen["lidar"][..., :2]).tolist() == [[19, 40, 0], [29, 27, 1]]


def test_a_silent_sensor_is_waited_for_only_so_long(server):
    with make(lidar=True, timeout=0.05) as env:
        env.reset(seed=0)
        server.sensor_lag = 1
        with pytest.raises(UserError, match="lidar sent nothing for frame"):
            env.step([0, 0])
    assert_left_as_found(server)


def test_blocked_spawns_are_tried_a_bounded_number_of_times(server):
    server.blocked_spawns = 3
    with make(ego_tries=4) as env:
        assert env.reset(seed=0)[1]["vehicles"] == 5
    server.blocked_spawns, server.spawns = 10**6, 0
    with make(ego_tries=4) as env, pytest.raises(UserError, match="blocked 4 times"):
        env.reset(seed=0)
    assert server.spawns == 4
    assert_left_as_found(server)


def test_a_collision_and_a_vehicle_ahead_come_from_the_server(server):
    with make(vehicles=1) as env:
        env.reset(seed=1)
        ego, other = vehicles(server)
        other.has_autopilot, other.speed = False, 0
        other.pose = server.map.get_waypoint(ego.pose.location).next(6)[0].transform
        assert env.step([0, 0])[0]["state"][3] == 1
        while not (step := env.step([3, 0]))[2]:
            pass
        assert (step[4]["ending"], step[1] < -190) == ("collision", True)
        env.reset(seed=1)
        assert not env.step([0, 0])[2]


def test_physics_and_weather_vary_and_never_compound(server):
    with make(randomization="all") as env:
        for seed in range(5):
            drawn = env.reset(seed=seed)[1]["parameters"]
            factors = [drawn[name] for name in ("mass", "power", "grip", "steering_ratio")]
            assert list(vehicles(server)[0].physics.values()) == pytest.approx(
                np.multiply([1720, 540, 3.5, 70], factors)
            )
            assert server.weather.sun_altitude_angle == pytest.approx(drawn["sun_altitude_angle"])
        env.unwrapped.world.randomize("none")
        env.reset()
        assert list(vehicles(server)[0].physics.values()) == pytest.approx([1720, 540, 3.5, 70])
        assert server.weather == carla.WeatherParameters.ClearNoon


def test_what_a_killed_client_left_is_cleared_away(server):
    killed = make()
    killed.reset(seed=0)
    killed.unwrapped.world._close.detach()
    with make() as env:
        env.reset(seed=0)
        assert len(vehicles(server)) == 6
    assert not (server.actors)
    assert not (server.settings.synchronous_mode)


def test_mistakes_leave_the_server_alone(server, towns):
    for options, words in {"town": "map not found", "ego_filter": "no vehicle that matches"}.items():
        with pytest.raises(UserError, match=words):
            make(**{options: "Nothing"})
        assert_left_as_found(server)
    with pytest.raises(UserError, match="no lag to set"):
        make(randomization="steering_lag=0.3")
    for _ in range(2):
        make(town=towns / "Town01.xodr").close()
    assert server.loads == 2


def test_evaluate_drives_on_the_server(server):
    result = anylane.evaluate(
        lambda seen: 7, world="town", on="official", map="Town02", episodes=2, server={"port": 2004}
    )
    assert (result.on, server.address[1], list(result.maps)) == ("official", 2004, ["Town02"])
    assert math.isfinite(result.summary["mean_return"])
    assert_left_as_found(server)


def test_a_training_outlives_its_server(server, monkeypatch, towns, tmp_path):
    control = {"steps": 60, "envs": 1, "rollout": 20, "batch": 8, "repeat": 1}
    changes = {"on": "official", "town": "Town02", "randomization": "traffic_density=0.02", "control": control}
    (run := Run(tmp_path)).write_recipe(resolve("town-dqn", "smoke", changes, None))
    shares, server.lost_at = [], 45
    with pytest.raises(UserError, match=r"localhost:2000: time-out.*--resume"):
        train_stage(run, "control", torch.device("cpu"), shares.append, checkpoint_seconds=0)
    assert shares == [1 / 3]
    monkeypatch.setattr(carla, "Client", (other := Server(towns)).connect)
    run.write_recipe(resolve(None, None, {"server": {"host": "other"}}, run.recipe))
    train_stage(Run(tmp_path), "control", torch.device("cpu"), shares.append)
    assert (shares, other.address[0]) == ([1 / 3, 2 / 3, 1], "other")
    assert_left_as_found(other)
