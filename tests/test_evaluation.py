import math

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import RING_YAML, pursue

import anylane
from anylane.evaluation.courses import HELD_OUT_TOWNS
from anylane.evaluation.metrics import measure
from anylane.evaluation.rollout import Trajectory
from anylane.worlds.duckie.world import generated_towns


def test_metrics_by_hand():
    first = Trajectory(0, "completed", [(0.01, 0, 0.5, 0.5), (-0.03, math.pi / 3, 0.4, 0.1), (0.02, 0, 0.6, 0.6)])
    assert measure([first, Trajectory(1, "off_road")], episode_steps=3) == pytest.approx(
        {
            "completion_pct": 50,
            "episode_steps": 1.5,
            "progress_speed_m_s": 0.4,
            "parallel_speed_m_s": 1.3 / 3,
            "speed_m_s": 0.5,
            "offset_cm": 2,
            "angle_deg": 20,
            "max_offset_cm": 3,
            "max_angle_deg": 60,
            "median_offset_cm": 1,
        }
    )


def test_an_episode_that_fails_at_once_has_no_errors_to_report():
    result = anylane.evaluate(lambda _: 0, episodes=1, randomization={"start_offset": 0.4})
    assert (result.summary["completion_pct"], result.summary["offset_cm"]) == (0, None)


def test_any_function_can_be_scored():
    good = anylane.evaluate(pursue, observation="state", episodes=3)
    assert (good.summary["completion_pct"], good.endings) == (100, {"completed": 3})
    assert 0.45 < good.summary["progress_speed_m_s"] < 0.6
    assert anylane.evaluate(lambda frame: (0, 0), episodes=2).endings == {"stalled": 2}


def test_a_function_is_reset_for_each_episode():
    class Counting:
        resets = 0

        def reset(self):
            self.resets += 1

        def __call__(self, frame):
            return np.array([1.0]), None  # as Stable-Baselines3 answers

    anylane.evaluate(policy := Counting(), episodes=3)
    assert policy.resets == 3


def test_the_batch_size_changes_no_episode(smoke_run):
    one, many = (anylane.evaluate(smoke_run, randomization="all", episodes=20, batch=batch) for batch in (1, 16))
    assert one == many
    assert anylane.evaluate(smoke_run, randomization="all", episodes=5).episodes == one.episodes[:5]
    assert anylane.evaluate(smoke_run, randomization="all", episodes=5, seed=1).episodes != one.episodes[:5]


def test_episodes_are_dealt_to_the_maps(tmp_path):
    maps = [tmp_path / "a.yaml", tmp_path / "b.yaml"]
    for path in maps:
        path.write_text(RING_YAML)
    result = anylane.evaluate(lambda _: 0, map=maps, episodes=3)
    assert [episode["map"] for episode in result.episodes] == [str(maps[0]), str(maps[1]), str(maps[0])]
    assert result.maps[str(maps[1])]["episode_steps"] == result.episodes[1]["episode_steps"]


@pytest.mark.parametrize("action", [math.nan, (1, math.inf), (1, 2, 3)])
def test_a_bad_action_gives_an_error_and_no_score(action):
    with pytest.raises(anylane.UserError):
        anylane.evaluate(lambda _: action, episodes=1)


def test_evaluation_is_held_out_from_the_default_environment():
    frames, env = [], gym.make("anylane/Duckie-v0")
    anylane.evaluate(lambda frame: frames.append(frame) or 1, episodes=1)
    assert not np.array_equal(frames[0], env.reset(seed=0)[0])
    assert not {town.name for town in generated_towns(HELD_OUT_TOWNS)} & {town.name for town in generated_towns(0)}


def test_a_network_may_answer_with_a_batch_of_one_and_its_gradients():
    options = {"observation": "state", "episodes": 1}
    network = anylane.evaluate(lambda _: torch.full((1, 1), 0.25, requires_grad=True), **options)
    assert network == anylane.evaluate(lambda _: 0.25, **options)
    with pytest.raises(anylane.UserError, match="returned None"):
        anylane.evaluate(lambda _: None, **options)
