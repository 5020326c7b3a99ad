"""SAC and TD3. For half of the first round they steer at random, and do not learn."""

import math
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.noise import NormalActionNoise, VectorizedActionNoise
from torch import nn

from anylane.common.capacity import check_replay
from anylane.control.learners.base import Weights, weights_of
from anylane.control.learners.library import LibraryLearner

_REPLAY_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
_FIRST_TEMPERATURE = 0.05  # SAC's, as a share of a step's reward


class OffPolicy(LibraryLearner):
    def _build(self) -> None:
        super()._build()
        self.optimizers = [self.model.actor.optimizer, self.model.critic.optimizer]
        self.arrays = {**self.arrays, **{f"replay {n}": getattr(self.model.replay_buffer, n) for n in _REPLAY_ARRAYS}}

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        replay = self.model.replay_buffer
        laps, replay.pos = divmod(number * self.rollout, replay.buffer_size)
        replay.full, self.model._n_updates = laps > 0, 0
        self.model.action_space.seed(seed)
        return super()._learn(number, seed)

    def _options(self) -> dict[str, Any]:
        settings, kept = self.settings, min(self.settings.replay, self.rounds * self.round_steps)
        check_replay(kept, 2 * self.task.observations[0].nbytes)
        return {
            "policy": "MlpPolicy",
            "policy_kwargs": self._layers(),
            "buffer_size": kept,
            "learning_starts": self.round_steps // 2,
            "batch_size": settings.batch,
            "gradient_steps": settings.updates_per_step(self.task.num_envs),
            "tau": 0.02,
        }


class Sac(OffPolicy):
    def _make_model(self, **common: Any) -> BaseAlgorithm:
        return SAC(**self._options(), **common)

    def _build(self) -> None:
        super()._build()
        # Among the policy's weights, so that checkpoints hold it
        first = math.log(_FIRST_TEMPERATURE * self.task.reward_scale)
        self.model.log_ent_coef = temperature = nn.Parameter(torch.full((1,), first, device=self.device))
        self.networks.register_parameter("log_temperature", temperature)
        self.model.ent_coef_optimizer = torch.optim.Adam([temperature])
        self.optimizers = [*self.optimizers, self.model.ent_coef_optimizer]

    def _weights(self) -> Weights:
        return weights_of(hidden=self.model.actor.latent_pi, output=self.model.actor.mu)


class Td3(OffPolicy):
    def _make_model(self, **common: Any) -> BaseAlgorithm:
        return TD3(**self._options(), **common)

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        deviation = math.exp(self.exploration(number)) / self.task.controls.limit
        noise = NormalActionNoise(np.zeros(self.task.controls.size), np.full(self.task.controls.size, deviation))
        self.model.action_noise = VectorizedActionNoise(noise, self.task.num_envs)
        return super()._learn(number, seed)

    def _weights(self) -> Weights:
        *hidden, output, _ = self.model.actor.mu
        return weights_of(hidden=nn.Sequential(*hidden), output=output)
