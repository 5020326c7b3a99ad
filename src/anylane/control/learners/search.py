"""Tunes a classical controller's gains by the cross-entropy method, with all candidates in one batch."""

import math

import torch
from torch import nn

from anylane.control.classical import Law
from anylane.control.learners import make_controller
from anylane.control.learners.base import Learner, Weights

_FIRST_DEVIATION, _ELITE_SHARE, _KEPT_DEVIATION = 0.6, 0.25, 0.5


class GainSearch(Learner):
    """In a round, every candidate drives the same few episodes."""

    def _build(self) -> None:
        law = make_controller(self.settings, self.task.sensor.sight)
        assert isinstance(law, Law)
        self._law, size = law, len(law.names())
        self._mean, self._deviation = (
            nn.Parameter(torch.full((size,), each), False) for each in (0.0, _FIRST_DEVIATION)
        )
        self.networks, self.optimizers = nn.ParameterList([self._mean, self._deviation]), []

    def _rollout(self) -> int:
        return self.task.world.episode_steps

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        envs, count = self.task.world.all, math.isqrt(self.task.num_envs)
        points = self._mean + self._deviation * torch.randn(count, len(self._mean))
        self._law.gains.data = self._law.gains_at(points)[envs % count]
        rewards = torch.from_numpy(self.task.trial(self._law, seed + envs // count).reward)
        scores = rewards[: len(envs) // count * count].view(-1, count).mean(dim=0)
        elite = points[scores.topk(math.ceil(_ELITE_SHARE * count)).indices]
        # About the old mean, so that the search keeps its reach for as long as it is on the move
        self._deviation.lerp_((elite - self._mean).square().mean(dim=0).sqrt(), 1 - _KEPT_DEVIATION)
        self._mean.copy_(elite.mean(dim=0))
        return {}

    def _weights(self) -> Weights:
        return {"gains": self._law.gains_at(self._mean[None])}
