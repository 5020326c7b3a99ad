"""Adaptive ranges, on toy tasks whose widest feasible ranges are known."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy import stats

import anylane
from anylane.randomization.distributions import choice, log_uniform, uniform
from anylane.randomization.doraemon import divergence
from anylane.randomization.parameters import Parameter
from anylane.randomization.samplers import make_sampler
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import episode_keys

TOY = (
    Parameter("dynamics", "tilt", "", 0, uniform(-1, 1), (-1, 1), ""),
    Parameter("dynamics", "mass", "", 1, log_uniform(0.1, 10), (0.1, 10), ""),
    Parameter("dynamics", "side", "", 0, choice(0, 1), (0, 1), ""),
)
ENVS = np.arange(100)


def adapted(name, succeeds, batches=120, target=0.9):
    sampler = make_sampler(name, Randomization(TOY).overlay("dynamics"), len(ENVS), target)
    for number in range(batches):
        sampler.draw_episode(ENVS, episode_keys(ENVS, number))
        sampler.report(ENVS, succeeds(sampler.records))
    return sampler


def test_adr_finds_the_edges_and_stops_at_the_limits():
    ranges = adapted("adr", lambda drawn: (drawn["tilt"] > -0.35) & (drawn["tilt"] < 0.65)).ranges()
    assert ranges["tilt"] == pytest.approx((-0.35, 0.65), abs=0.2)
    assert ranges["mass"] == pytest.approx((0.1, 10), rel=0.5)


def test_doraemon_finds_the_most_entropy_that_succeeds_often_enough():
    sampler = adapted("doraemon", lambda drawn: abs(drawn["tilt"]) < 0.4, target=0.8)
    tilt, mass = (stats.beta(*each) for each in sampler.shapes.T)
    # The widest symmetric distribution with 80% of it between the shares 0.3 and 0.7 is about Beta(5, 5).
    assert tilt.cdf(0.7) - tilt.cdf(0.3) == pytest.approx(0.8, abs=0.06)
    assert tilt.entropy() == pytest.approx(stats.beta(5, 5).entropy(), abs=0.12)
    assert mass.entropy() > -0.05


@pytest.mark.parametrize("name", ["adr", "doraemon"])
def test_without_success_the_ranges_stay_nominal_and_choices_are_drawn(name):
    sampler = adapted(name, lambda drawn: np.zeros(len(drawn), bool), batches=12)
    assert sampler.coverage() < 0.2
    assert np.median(sampler.values[:, :2], axis=0) == pytest.approx([0, 1], abs=0.1)
    assert set(sampler.records["side"]) == {0, 1}


def test_the_divergence_of_betas():
    of, against = np.array([[2, 30.0], [5, 1]]), np.array([[3, 20.0], [3, 2]])
    known = torch.distributions.kl_divergence(
        *(torch.distributions.Beta(*torch.tensor(each)) for each in (of, against))
    )
    assert divergence(of, against) == pytest.approx(known.sum().item())


@pytest.mark.parametrize(("world", "options"), [("Lane", {}), ("Duckie", {"observation": "state"})])
def test_any_environment_adapts_by_itself(world, options):
    envs = gym.make_vec(
        f"anylane/{world}-v0", 256, randomization="dynamics", sampler="adr", max_episode_steps=2, **options
    )
    assert np.ptp(envs.reset(seed=0)[1]["parameters"]["motor_speed"]) == 0
    for _ in range(30):
        info = envs.step(np.zeros((256, 1)))[4]
    assert np.ptp(info["parameters"]["motor_speed"]) > 0.02


def test_adr_moves_an_end_once_for_each_try_and_not_for_abandoned_episodes():
    envs = gym.make_vec("anylane/Lane-v0", 8192, randomization="dynamics", sampler="adr", max_episode_steps=2)
    for steps in (1, 1, 2):
        envs.reset()
        assert envs.unwrapped.world.sampler.coverage() == 0
        for _ in range(steps):
            envs.step(np.zeros(8192))
    envs.reset()
    assert envs.unwrapped.world.sampler.coverage() == pytest.approx(0.16)


def test_it_needs_ranges_to_grow_into(tmp_path):
    with pytest.raises(anylane.UserError, match="needs ranges to grow into"):
        anylane.train("enc", control={"sampler": "adr"}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
