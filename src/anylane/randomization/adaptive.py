"""What samplers have in common whose ranges follow a learner's success."""

from abc import ABC, abstractmethod

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.randomization.sampler import Sampler
from anylane.randomization.settings import Randomization
from anylane.randomization.streams import random_uniform, stream

_SHARES = stream("adaptive ranges")


class AdaptiveSampler(Sampler, ABC):
    """The randomization's ranges are the widest that it may draw. It works in shares of them, from 0 to 1.

    Choices, start parameters and those that are drawn each step stay as they are.
    """

    adapts = True

    def __init__(self, randomization: Randomization, num_envs: int, target: float) -> None:
        """`target` is the share of episodes that should succeed."""
        super().__init__(randomization, num_envs)
        self._target, ends, is_log = target, {}, []
        for column, parameter in enumerate(randomization.parameters):
            drawn = randomization.distribution(parameter)
            low, high = randomization.span(parameter)
            if parameter.group != "start" and drawn.kind != "choice" and drawn.per == "episode" and low < high:
                ends[column] = low, high
                is_log.append(drawn.kind == "log_uniform" and low > 0)
        if not ends:
            raise UserError("an adaptive sampler needs ranges to grow into; give a randomization, such as dynamics")
        self._columns, self._is_log, self._ends = (
            np.array(list(ends)),
            np.array(is_log),
            np.array(list(ends.values())).T,
        )
        self._low, self._high = self._straighten(self._ends)
        nominal = self._straighten(self.nominal[self._columns].clip(*self._ends))
        self.origin = ((nominal - self._low) / (self._high - self._low)).clip(0, 1)
        """Where each range starts: at the nominal value, or as near to it as is allowed."""

    def draw_episode(self, envs: Array, keys: Array) -> None:
        super().draw_episode(envs, keys)
        chances = random_uniform(keys[envs, None], _SHARES, np.arange(len(self._columns) + 1))  # type: ignore[arg-type]
        self.values[envs[:, None], self._columns] = self._values(self._draw_shares(envs, np.asarray(chances)))

    def ranges(self) -> dict[str, tuple[float, float]]:
        lows, highs = self._values(self._shares_in_force()).tolist()
        return {self.names[column]: (low, high) for column, low, high in zip(self._columns, lows, highs, strict=True)}

    def coverage(self) -> float:
        """The mean share of the allowed ranges that is in force."""
        return np.diff(self._shares_in_force(), axis=0).mean().item()

    @abstractmethod
    def _draw_shares(self, envs: Array, chances: Array) -> Array:
        """`chances` has a uniform number for each environment and parameter, and a column to spare."""

    @abstractmethod
    def _shares_in_force(self) -> Array:
        """A row of low ends and a row of high ones."""

    def _straighten(self, values: Array) -> Array:
        return np.log(values, out=values.astype(float), where=self._is_log)

    def _values(self, shares: Array) -> Array:
        straight = self._low + shares * (self._high - self._low)
        return np.exp(straight, out=straight, where=self._is_log).clip(*self._ends)
