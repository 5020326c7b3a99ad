import copy
import pickle
import subprocess
import sys
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env as check_for_gymnasium
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics
from helpers import TILE, ring
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as check_for_sb3

import anylane
from anylane.worlds import WORLDS

ID, SMALL = "anylane/Duckie-v0", {"size": (24, 32)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"randomization": "all"}, {"action": "wheels"}, {"observation": "state"}])
def test_both_checkers_pass(options):
    check_for_gymnasium(gym.make(ID, render_mode="rgb_array", **options).unwrapped)
    check_for_sb3(gym.make(ID, **options))


def test_the_default_spaces():
    env = gym.make(ID)
    assert env.observation_space == gym.spaces.Box(0, 255, (120, 160, 3), np.uint8)
    assert env.action_space == gym.spaces.Box(-1, 1, (1,), np.float32)


def test_importing_loads_neither_torch_nor_numba():
    code = "import sys, anylane.cli; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_randomization_changes_no_track_and_no_start():
    plain, varied = (gym.make_vec(ID, 32, randomization=name, **SMALL).reset(seed=3)[1] for name in ("none", "all"))
    for name in ("town", "x", "z", "heading"):
        assert np.array_equal(plain[name], varied[name])
    assert len(set(plain["x"])) == 32


def test_draws_are_in_info_and_differ_between_environments_and_episodes():
    envs = gym.make_vec(ID, 8, randomization="all", **SMALL)
    pitches = [envs.reset(seed=seed)[1]["parameters"]["camera_pitch"] for seed in (0, None)]
    assert len(set(np.concatenate(pitches))) == 16
    assert gym.make(ID).reset()[1]["parameters"]["camera_pitch"] == pytest.approx(0.3342)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_native_batch_equals_gymnasiums_own_vector_of_single_environments(mode):
    options = {"randomization": "all", "max_episode_steps": 40, **SMALL}
    native = gym.make_vec(ID, 4, autoreset_mode=mode, **options)
    reference = gym.vector.SyncVectorEnv([lambda: gym.make(ID, **options)] * 4, autoreset_mode=mode)
    assert np.array_equal(native.reset(seed=5)[0], reference.reset(seed=5)[0])
    ends = np.zeros(2)
    for _ in range(100):
        actions = np.array([[0], [1], [0.2], [-0.2]], np.float32)
        (*ours, info), (*theirs, expected) = native.step(actions), reference.step(actions)
        for mine, other in zip(ours, theirs, strict=True):
            assert np.array_equal(mine, other)
        assert np.array_equal(info["offset"], expected["offset"])
        assert ("final_obs" in info) == ("final_obs" in expected)
        for env in np.flatnonzero(info.get("_final_obs", [])):
            assert np.array_equal(info["final_obs"][env], expected["final_obs"][env])
            assert info["final_info"]["x"][env] == expected["final_info"]["x"][env]
            assert info["final_info"]["ending"][env] == expected["final_info"]["ending"][env]
        ends += ours[2].any(), ours[3].any()
    assert ends.all()


def test_resetting_some_environments_by_hand():
    envs = gym.make_vec(ID, 2, autoreset_mode="disabled", max_episode_steps=1, **SMALL)
    envs.reset(seed=0)
    before = envs.step(np.zeros((2, 1)))[4]["x"]
    after = envs.reset(options={"reset_mask": np.array([True, False])})[1]["x"]
    assert (before == after).tolist() == [False, True]
    with pytest.raises(gym.error.ResetNeeded):
        envs.step(np.zeros((2, 1)))


def test_gymnasiums_vector_wrappers_work():
    envs = DictInfoToList(RecordEpisodeStatistics(gym.make_vec(ID, 2, max_episode_steps=3, **SMALL)))
    envs.reset(seed=0)
    infos = [envs.step(np.zeros((2, 1)))[4] for _ in range(3)][-1]
    assert (infos[1]["episode"]["l"], infos[1]["parameters"]["trim"], infos[1]["ending"]) == (3, 0, "running")


def test_sb3_bootstraps_from_the_last_observation_of_a_time_out_but_not_of_a_crash():
    options = {"map": ring(14, pose=(1.5 * TILE, 2.7 * TILE, 0)), "randomization": "visual", **SMALL}
    venv, single = anylane.make_sb3(ID, 2, seed=0, max_episode_steps=40, **options), gym.make(ID, **options)
    venv.reset(), single.reset(seed=0)
    ended = {}
    for _ in range(40):
        observations, _, done, infos = venv.step(np.array([[0], [-0.3]]))
        last = single.step([0])[0]
        ended = {env: infos[env] for env in np.flatnonzero(done)} | ended
    assert [ended[env]["TimeLimit.truncated"] for env in (0, 1)] == [True, False]
    assert np.array_equal(ended[0]["terminal_observation"], last)
    assert np.array_equal(observations[0], single.reset()[0])


def test_sb3_trains_on_frames_and_repeats_with_a_seed():
    def learn():
        venv = anylane.make_sb3(ID, 4, size=(36, 48), randomization="all")
        return PPO("CnnPolicy", venv, n_steps=16, n_epochs=1, seed=0, device="cpu").learn(128).rollout_buffer.rewards

    first = learn()
    assert first.any()
    assert np.array_equal(first, learn())


@pytest.mark.parametrize("action", [[np.nan], [np.inf], [0.1, 0.2], "left", None])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env, twin = gym.make(ID, **SMALL), gym.make(ID, **SMALL)
    env.reset(seed=0), twin.reset(seed=0)
    env.step([0.5]), twin.step([0.5])
    with pytest.raises(anylane.UserError):
        env.step(action)
    assert [env.step([0])[4]["x"] for _ in range(8)] == [twin.step([0])[4]["x"] for _ in range(8)]


@pytest.mark.parametrize(
    "options",
    [
        {"num_envs": 0},
        {"num_envs": 10**9},
        {"size": (120,)},
        {"size": (120, 10**5)},
        {"action": "joystick"},
        {"observation": "depth"},
        {"randomization": "everything"},
        {"autoreset_mode": "never"},
        {"map": []},
        {"threads": 0},
        {"threads": 1.5},
        {"randomisation": "all"},
        {"randomization": {"right_motor_speed": 0.1}},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(anylane.UserError):
        gym.make_vec(ID, **options)


def test_memory_levels_off_over_thousands_of_resets():
    env = gym.make(ID, randomization="all", **SMALL)
    env.reset(seed=0)
    tracemalloc.start()
    for _ in range(3000):
        env.reset()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000


def test_stepping_before_a_reset_is_an_error():
    for envs in (gym.make_vec(ID, 2), anylane.make_sb3(ID, 2)):
        with pytest.raises(gym.error.ResetNeeded):
            envs.step(np.zeros((2, 1)))
        with pytest.raises(gym.error.ResetNeeded):
            envs.world.render(envs.world.all, "canonical")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(clone):
    env = gym.make(ID, randomization="all", **SMALL)
    env.reset(seed=0)
    twin = clone(env)
    for _ in range(2):
        for _ in range(10):
            assert np.array_equal(env.step([0.1])[0], twin.step([0.1])[0])
        assert np.array_equal(env.reset()[0], twin.reset()[0])


@pytest.mark.parametrize("name", WORLDS)
def test_every_world_crops_its_pictures_alike(name):
    world = WORLDS[name].make(2)
    world.reset(world.all, np.arange(2, dtype=np.uint64))
    whole = world.render(world.all, world.renderings[0], (32, 32))
    np.testing.assert_array_equal(world.render(slice(1, 2), world.renderings[0], (32, 32), 5), whole[1:, 5:])
    for top in (-1, 32):
        with pytest.raises(anylane.UserError, match="top"):
            world.render(world.all, world.renderings[0], (32, 32), top)
