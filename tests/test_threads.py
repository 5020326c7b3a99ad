import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from anylane.common.threads import share


def parts(count, threads, least):
    found = {}
    share(lambda number, part: found.update({number: list(range(count))[part]}), count, threads, least)
    return [found[number] for number in range(len(found))]


def test_each_item_is_in_one_part_and_no_part_is_too_small():
    assert parts(7, 3, 1) == [[0, 1], [2, 3], [4, 5, 6]]
    assert parts(7, 3, 3) == [[0, 1, 2], [3, 4, 5, 6]]
    assert parts(2, 3, 3) == [[0, 1]]
    assert parts(0, 3, 1) == [[]]


def test_an_error_in_another_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        share(lambda number, _: 1 / (1 - number), 2, 2, 1)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    parts(2, 2, 1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(parts, (2, 2, 1)).get(30) == [[0], [1]]


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("Duckie", 800, {"size": (16, 24)}),
        ("Lane", 800, {}),
        ("Racing", 200, {"size": (24, 24)}),
        ("Town", 50, {"walkers": 5}),
    ],
)
def test_threads_change_no_result(name, count, options):
    options = options | {"randomization": "all", "max_episode_steps": 12, "autoreset_mode": "same_step"}
    one, three = (gym.make_vec(f"anylane/{name}-v0", count, threads=threads, **options) for threads in (1, 3))
    assert data_equivalence(one.reset(seed=0)[0], three.reset(seed=0)[0], exact=True)
    one.action_space.seed(0)
    for _ in range(30):
        actions = one.action_space.sample()
        assert data_equivalence(one.step(actions)[:4], three.step(actions)[:4], exact=True)
    for key, array in one.world.arrays().items():
        assert np.array_equal(array, three.world.arrays()[key]), key
