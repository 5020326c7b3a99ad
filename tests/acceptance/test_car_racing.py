"""Against Gymnasium's own CarRacing-v3."""

from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

import anylane
from anylane.bridges.car_racing import OfficialRaceCamera, OfficialRacingWorld
from anylane.randomization.streams import episode_keys
from anylane.worlds.racing.survey import scatter
from anylane.worlds.racing.world import RacingWorld

pytestmark = pytest.mark.acceptance

EPISODES, STEPS, HORIZON = 6, 500, 10


def errors(ours, theirs):
    """Mean levels on the track view, on the car and on the instruments."""
    difference = abs(np.asarray(ours, int) - theirs)
    return difference[:, :84].mean(), difference[:, 66:78, 45:51].mean(), difference[:, 84:].mean()


@pytest.fixture(scope="module")
def races():
    """Our world is set to the real one's state every ten steps, and given the same actions."""
    rng, drifts, pixels, rewards = np.random.default_rng(0), [], [], []
    ours, shown = (RacingWorld(EPISODES, randomization="gymnasium") for _ in range(2))
    with closing(OfficialRacingWorld(EPISODES, randomization="gymnasium")) as real:
        for world in (ours, shown, real):
            world.reset(world.all, episode_keys(world.all))
        for step in range(STEPS):
            if step % HORIZON == 0:
                if step:
                    drift = np.hypot(*(ours.cars[axis] - real.cars[axis] for axis in "xy"))
                    drifts += list(drift[real.truth()["speed"] > 40])
                ours.cars[:], ours.tracks[:] = real.cars, real.tracks
                ours.cars["paid"] = real.cars["touched"] * (step > 0)
            shown.cars[:], shown.tracks[:] = real.cars, real.tracks
            pixels.append(errors(shown.observe(shown.all), real.observe(real.all)))
            actions = real.fair_actions() + rng.normal(0, (0.03, 0.1, 0), (EPISODES, 3))
            rewards.append([world.step(world.all, actions)[0] for world in (ours, real)])
    return np.array(drifts), np.array(pixels), np.array(rewards)


def test_the_car_moves_alike(races):
    print("drift:", len(races[0]), np.percentile(races[0], [50, 95]))
    assert len(races[0]) > 150
    assert np.median(races[0]) <= 0.02
    assert np.percentile(races[0], 95) <= 0.2


def test_frames_are_alike_from_the_opening_zoom_on(races):
    print("pixels:", races[1].mean(axis=0), races[1].max(axis=0))
    assert (races[1].max(axis=0) <= (4, 12, 12)).all()


def test_rewards_are_alike(races):
    print("rewards:", np.isclose(races[2][:, 0], races[2][:, 1]).mean())
    assert np.isclose(races[2][:, 0], races[2][:, 1]).mean() > 0.97


def test_the_bridge_is_the_environment_and_colours_change_no_track():
    with gym.make("CarRacing-v3", continuous=False) as env, closing(OfficialRacingWorld(continuous=False)) as world:
        world.reset(world.all, np.array([7]))
        assert np.array_equal(env.reset(seed=7)[0], world.observe(world.all)[0])
        for action in [3] * 40 + [1] * 10:
            frame, reward, *_ = env.step(action)
            assert world.step(world.all, [action])[0][0] == reward
        assert np.array_equal(frame, world.observe(world.all)[0])
        with closing(OfficialRacingWorld(randomization="visual")) as coloured:
            coloured.reset(coloured.all, np.array([7]))
            assert np.array_equal(coloured.tracks[..., :4], world.tracks[..., :4])
            assert str(coloured.randomization) == "gymnasium"


def test_it_draws_our_scenes():
    world = RacingWorld(24, randomization="gymnasium")
    world.reset(world.all, episode_keys(world.all))
    with closing(OfficialRaceCamera()) as camera:
        camera.lay(world)
        scatter(world, np.random.default_rng(0))
        assert (np.array(errors(world.observe(world.all), camera.draw(world))) <= (1, 12, 12)).all()


@pytest.mark.parametrize("recipe", ["racing", "racing-dqn-dr"])
def test_training_and_evaluation_run_in_it(recipe, tmp_path):
    sizes = {"perception": {"frames": 64, "validation_scenes": 16}} if recipe == "racing" else {}
    control = {"steps": 256, "envs": 2, "rollout": 64}
    run = anylane.train(recipe, preset="smoke", on="official", control=control, episodes=1, out=tmp_path, **sizes)
    result = anylane.evaluate(run, on="official", randomization="gymnasium", episodes=1)
    assert (result.on, 0 < result.summary["tiles_pct"] < 100) == ("official", True)
    with pytest.raises(anylane.UserError, match="only its colours, so grip"):
        anylane.evaluate(run, on="official", randomization="grip=0.5")
