"""A replay buffer that keeps each observation once, in its own type."""

from typing import NamedTuple

import numpy as np

from anylane.common.capacity import check_replay
from anylane.common.compiled import Array

# What came after a row's observation. A time-out's last observation has a row without an action.
_WENT_ON, _FAILED, _NOTHING = range(3)


class Transitions(NamedTuple):
    observations: Array
    actions: Array
    returns: Array
    later_observations: Array
    later_weights: Array
    """The discount on the value of the later observation: 0 after a failure."""


class Replay:
    """A ring for each environment, in which a step's outcome is simply the next row."""

    def __init__(self, capacity: int, example: Array, most_steps: int, frames: int = 1) -> None:
        """`example` has a flat observation of each environment. A transition spans up to `most_steps`.

        Samples have the last `frames` observations, the newest first. An episode's first stands for those before it.
        """
        self._rows, self._steps = max(capacity // len(example), most_steps + frames + 1), most_steps
        self._frames = frames
        check_replay(capacity, example[0].nbytes)
        shape = (len(example), self._rows)
        self._observations = np.zeros((*shape, *example.shape[1:]), example.dtype)
        self._actions, self._rewards = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
        self._outcomes, self._written = np.zeros(shape, np.uint8), np.zeros(len(example), np.int64)

    def arrays(self) -> dict[str, Array]:
        return {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}

    def add(self, observations: Array, actions: Array, rewards: Array, failed: Array) -> None:
        """A step of every environment."""
        place = self._write(np.arange(len(self._written)), observations)
        self._actions[place], self._rewards[place], self._outcomes[place] = actions, rewards, failed

    def add_last(self, envs: Array, observations: Array) -> None:
        """Of episodes that were cut short by the step just added."""
        self._outcomes[self._write(envs, observations)] = _NOTHING

    def sample(self, rng: np.random.Generator, count: int, discount: float) -> Transitions:
        """A few less than `count`, since rows without an action are dropped. Needs more than `most_steps` rows."""
        envs = rng.integers(len(self._written), size=count)
        written = self._written[envs]
        oldest = np.where(written > self._rows, written - self._rows + self._frames - 1, 0)
        firsts = rng.integers(oldest, written - self._steps)
        has_action = self._outcomes[envs, firsts % self._rows] != _NOTHING
        if not has_action.any():
            return self.sample(rng, count, discount)
        envs, firsts = envs[has_action], firsts[has_action]
        rows = (firsts[:, None] + np.arange(self._steps + 1)) % self._rows
        outcomes = self._outcomes[envs[:, None], rows]
        is_last = (outcomes[:, :-1] == _FAILED) | (outcomes[:, 1:] == _NOTHING)
        is_last[:, -1] = True
        last, each = is_last.argmax(axis=1), np.arange(len(envs))
        returns = np.cumsum(self._rewards[envs[:, None], rows[:, :-1]] * discount ** np.arange(self._steps), axis=1)
        return Transitions(
            self._stacks(envs, firsts),
            self._actions[envs, rows[:, 0]].astype(np.int64),
            returns[each, last].astype(np.float32),
            self._stacks(envs, firsts + last + 1),
            np.where(outcomes[each, last] == _FAILED, 0, discount ** (last + 1)).astype(np.float32),
        )

    def _stacks(self, envs: Array, newest: Array) -> Array:
        """`newest` counts all the rows that were ever written."""
        numbers = [newest]
        for _ in range(self._frames - 1):
            went_on = (numbers[-1] > 0) & (self._outcomes[envs, (numbers[-1] - 1) % self._rows] == _WENT_ON)
            numbers.append(numbers[-1] - went_on)
        return self._observations[envs[:, None], np.column_stack(numbers) % self._rows].reshape(len(envs), -1)

    def _write(self, envs: Array, observations: Array) -> tuple[Array, Array]:
        place = envs, self._written[envs] % self._rows
        self._observations[place] = observations
        self._written[envs] += 1
        return place
