"""How far predicted values lie above the discounted returns that follow them."""

import numpy as np

from anylane.common.compiled import Array


class Overestimation:
    """An episode counts once it has ended. No step is kept: a trace says what a reward adds to earlier returns."""

    def __init__(self, count: int, discount: float) -> None:
        self._discount, self._ended = discount, np.zeros(3)
        self.running = np.zeros((4, count))
        """Each episode's steps, sum of predictions, sum of returns, and trace."""

    def add(self, predicted: Array, rewards: Array) -> None:
        """A step of every environment."""
        steps, predictions, returns, trace = self.running
        trace[:] = self._discount * trace + 1
        steps += 1
        predictions += predicted
        returns += trace * rewards

    def end(self, envs: Array, last_values: Array | float) -> None:
        """`last_values` stand for what a time-out cut off, which would otherwise pass for overestimation."""
        self.running[2, envs] += self._discount * self.running[3, envs] * last_values
        self._ended += self.running[:3, envs].sum(axis=1)
        self.running[:, envs] = 0

    def take(self) -> dict[str, float]:
        """Means over the steps of the episodes that ended since the last call, if any did."""
        steps, predictions, returns = self._ended.tolist()
        self._ended[:] = 0
        if not steps:
            return {}
        return {"discounted_return": returns / steps, "overestimation": (predictions - returns) / steps}
