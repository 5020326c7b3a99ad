"""Automatic domain randomization (OpenAI, 2019): each end of each range moves out for as long as it is mastered."""

import numpy as np

from anylane.common.compiled import Array
from anylane.randomization.adaptive import AdaptiveSampler
from anylane.randomization.settings import Randomization

_PINNED_SHARE = 0.5  # of the episodes, at most
_TRIALS, _STEP = 12, 0.08  # episodes at an end before it moves; the share of the allowed range that it moves by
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
        self._pinned[envs] = -1

    def _move(self, end: int, success: float) -> None:
        side, parameter = divmod(end, len(self.origin))
        outwards = int(success >= self._target) - int(success <= self._target - _SLACK)
        moved = self._bounds[side, parameter] + _STEP * outwards * (2 * side - 1)
        self._bounds[side, parameter] = np.median([moved, side, self.origin[parameter]])  # kept between the two

    def _draw_shares(self, envs: Array, chances: Array) -> Array:
        (low, high), spare = self._bounds, chances[:, -1] / _PINNED_SHARE
        shares = low + chances[:, :-1] * (high - low)
        # An end gets just the trials that it lacks. More would be judged after it has moved, or by which end first.
        self._pinned[envs] = -1
        lacking = _TRIALS - self._tallies[:, 0] - np.bincount(self._pinned + 1, minlength=self._bounds.size + 1)[1:]
        for place in np.flatnonzero(spare < 1).tolist():
            if lacking[end := int(spare[place] * self._bounds.size)] > 0:
                lacking[end] -= 1
                self._pinned[envs[place]], shares[place, end % len(low)] = end, self._bounds.flat[end]
        return shares

    def _shares_in_force(self) -> Array:
        return self._bounds
