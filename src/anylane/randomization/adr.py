"""Automatic domain randomization (OpenAI, 2019): each end of each range moves out for as long as it is mastered."""

import numpy as np

from anylane.common.compiled import Array
from anylane.randomization.adaptive import AdaptiveSampler
from anylane.randomization.settings import Randomization

_PINNED_SHARE = 0.5  # of the episodes
_TRIALS, _STEP = 12, 0.05  # episodes at an end before it moves; the share of the allowed range that it moves by
_SLACK = 0.2  # an end retreats where success is this much below the target


class Adr(AdaptiveSampler):
    def __init__(self, randomization: Randomization, num_envs: int, target: float) -> None:
        super().__init__(randomization, num_envs, target)
        self._bounds = np.tile(self.origin, (2, 1))
        self._tallies = np.zeros((self._bounds.size, 2), np.int64)  # episodes and successes at each end
        self._pinned = np.full(num_envs, -1)  # the end that each episode tries

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"bounds": self._bounds, "tallies": self._tallies, "pinned": self._pinned}

    def report(self, envs: Array, succeeded: Array) -> None:
        for end, has_succeeded in zip(self._pinned[envs].tolist(), succeeded.tolist(), strict=True):
            if end >= 0:
                self._tallies[end] += 1, has_succeeded
                if self._tallies[end, 0] == _TRIALS:
                    self._move(end, self._tallies[end, 1] / _TRIALS)
                    self._tallies[end] = 0

    def _move(self, end: int, success: float) -> None:
        side, parameter = divmod(end, len(self.origin))
        outwards = int(success >= self._target) - int(success <= self._target - _SLACK)
        moved = self._bounds[side, parameter] + _STEP * outwards * (2 * side - 1)
        self._bounds[side, parameter] = np.median([moved, side, self.origin[parameter]])  # kept between the two

    def _draw_shares(self, envs: Array, chances: Array) -> Array:
        (low, high), spare = self._bounds, chances[:, -1] / _PINNED_SHARE
        shares = low + chances[:, :-1] * (high - low)
        self._pinned[envs] = ends = np.where(spare < 1, (spare * self._bounds.size).astype(int), -1)
        shares[ends >= 0, ends[ends >= 0] % len(low)] = self._bounds.flat[ends[ends >= 0]]
        return shares

    def _shares_in_force(self) -> Array:
        return self._bounds
