import numpy as np
import pytest
import torch

from anylane.learning.dqn import Dqn
from anylane.learning.overestimation import Overestimation
from anylane.learning.replay import Replay, Transitions
from anylane.learning.soap import Soap


@pytest.mark.parametrize("steps", [1, 3])
def test_no_transition_spans_two_episodes_when_the_ring_wraps(steps):
    """An observation is its episode, its step and the episode's length. Odd episodes fail, and even ones time out."""
    rng, now = np.random.default_rng(0), np.array([[0, 0, 4], [100, 0, 2], [201, 0, 7]])
    replay = Replay(60, now, steps)
    for _ in range(100):
        before = now.copy()
        now[:, 1] += 1
        is_over = now[:, 1] == now[:, 2]
        replay.add(before, before[:, 1], np.ones(3), is_over & (now[:, 0] % 2 == 1))
        replay.add_last(cut := np.flatnonzero(is_over & (now[:, 0] % 2 == 0)), now[cut])
        now[is_over] = np.column_stack([now[:, 0] + 1, [0] * 3, rng.integers(1, 8, 3)])[is_over]

    batch = replay.sample(rng, 2000, 0.5)
    episode, step, length = batch.observations.T
    spans = np.minimum(steps, length - step)
    has_failed = (episode % 2 == 1) & (step + spans == length)
    assert 0 < has_failed.mean() < 1
    assert spans.min() == 1
    assert np.array_equal(batch.actions, step)
    np.testing.assert_allclose(batch.returns, 2 * (1 - 0.5**spans))
    np.testing.assert_allclose(batch.later_weights, np.where(has_failed, 0, 0.5**spans))
    assert np.array_equal(
        batch.later_observations[~has_failed], np.column_stack([episode, step + spans, length])[~has_failed]
    )


def test_q_learning_finds_the_values_of_a_small_task():
    """Action 0 pays 1 and goes on. Action 1 pays 1.5 and fails."""
    torch.manual_seed(0)
    dqn, same = Dqn(torch.nn.Linear(1, 2), torch.device("cpu")), np.ones((2, 1), np.float32)
    for _ in range(500):
        dqn.update(Transitions(same, np.arange(2), np.float32([1, 1.5]), same, np.float32([0.5, 0])), 0.02)
        dqn.refresh_target()
    assert dqn.network(torch.ones(1)).tolist() == pytest.approx([2, 1.5], abs=0.02)
    assert dqn.act(same, 0, np.random.default_rng(0))[0].tolist() == [0, 0]


def test_soap_fits_nearly_equal_inputs_far_sooner_than_adam():
    def error(kind):
        torch.manual_seed(0)
        layer = torch.nn.Linear(8, 1, bias=False)
        optimizer = kind(layer.parameters())
        for step in range(200):
            inputs = torch.randn(64, 1) + 0.03 * torch.randn(64, 8)
            loss = (layer(inputs)[:, 0] - inputs[:, 0] + inputs[:, 1] - inputs[:, 2]).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / 200)
            optimizer.step()
        return loss.item()

    assert error(Soap) < 0.2 * error(torch.optim.Adam)


def test_stacks_stay_inside_their_episode_and_the_ring():
    """An observation is its episode and its step. Episodes last five steps, and every other one times out."""
    replay = Replay(23, np.zeros((1, 2), np.uint8), 2, frames=3)
    for count in range(64):
        episode, step = divmod(count, 5)
        replay.add(np.array([[episode, step]]), [0], [0], [step == 4 and episode % 2])
        if step == 4 and not episode % 2:
            replay.add_last(np.array([0]), np.array([[episode, 5]]))
        if count > 2:
            batch = replay.sample(np.random.default_rng(count), 200, 0.9)
            for stacks in (batch.observations, batch.later_observations[batch.later_weights > 0]):
                episodes, steps = stacks.reshape(-1, 3, 2).astype(int).T
                assert (episodes == episodes[0]).all()
                assert np.array_equal(steps, np.maximum(steps[0] - np.arange(3)[:, None], 0))


def test_overestimation_is_the_prediction_less_the_return_that_followed():
    excess = Overestimation(2, 0.5)
    for reward in (4, 2, 8):
        excess.add(np.array([10, 7]), np.array([reward, reward]))
    assert excess.take() == {}
    excess.end(np.array([0]), 0)  # returns of 7, 6 and 8
    assert excess.take() == {"discounted_return": 7, "overestimation": 3}
    excess.end(np.array([1]), 24)  # and of 10, 12 and 20
    assert excess.take() == {"discounted_return": 14, "overestimation": -7}


@pytest.mark.parametrize(("is_double", "value"), [(True, 1), (False, 5)])
def test_double_values_choose_by_the_network_and_value_by_its_copy(is_double, value):
    dqn, one = Dqn(torch.nn.Linear(1, 3, bias=False), torch.device("cpu"), is_double), np.ones((1, 1), np.float32)
    dqn.network.weight.data, dqn.target.weight.data = torch.tensor([[[9.0], [0], [0]], [[1], [5], [0]]])
    dqn.update(Transitions(one, np.array([2]), np.float32([0]), one, np.float32([1])), 0)
    assert dqn.network.weight.grad[2] == -2 * value
