"""Trains the controller with Stable-Baselines3's PPO, one rollout at a time."""

import math
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from anylane.control.controller import Controller, History, hidden_layers
from anylane.control.settings import ControlSettings
from anylane.control.task import SteeringTask
from anylane.learning.trainer import Trainer
from anylane.randomization.settings import Layers
from anylane.randomization.streams import derive_seed


class _Networks(nn.Module):
    """The actor sees the controller's features; the critic also sees the truth behind them."""

    def __init__(self, observation_size: int, width: int) -> None:
        super().__init__()
        self.actor, self.critic = hidden_layers(History.feature_size, width), hidden_layers(observation_size, width)
        self.latent_dim_pi = self.latent_dim_vf = width

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(observations), self.forward_critic(observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.actor(observations[:, : History.feature_size])

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.critic(observations)


class _Policy(ActorCriticPolicy):
    def __init__(self, *arguments: Any, width: int, **options: Any) -> None:
        self._width = width
        super().__init__(*arguments, **options)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Networks(self.features_dim, self._width)  # type: ignore[assignment]


class ControlTrainer(Trainer):
    def __init__(self, settings: ControlSettings, randomization: Layers, seed: int, device: torch.device) -> None:
        self._settings, self._seed = settings, derive_seed(seed, "control")
        self._task = SteeringTask(settings, randomization, self._seed)
        self._round_steps = settings.envs * settings.rollout
        self.rounds = math.ceil(settings.steps / self._round_steps)
        self._learning_rate = settings.learning_rate
        torch.manual_seed(self._seed)
        self._ppo = PPO(
            _Policy,
            self._task,
            learning_rate=lambda _: self._learning_rate,
            n_steps=settings.rollout,
            batch_size=min(settings.batch, self._round_steps),
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=0.9,
            policy_kwargs={"width": settings.width},
            device=device,
        )
        self._ppo.set_logger(Logger(None, []))
        self._ppo.policy.log_std.requires_grad_(False)
        self._task.reset()
        self.networks, self.optimizers = self._ppo.policy, [self._ppo.policy.optimizer]
        self.arrays = self._task.arrays()

    def train_round(self, number: int) -> dict[str, float]:
        # The library draws from the global generators. Seeding them each round leaves no state to save.
        seed = derive_seed(self._seed, f"round {number}")
        torch.manual_seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        progress, (first, last) = number / self.rounds, self._settings.exploration
        self._learning_rate = self._settings.learning_rate * (1 - progress)
        self._ppo.policy.log_std.fill_(math.log(first) + progress * math.log(last / first))
        self._ppo._last_obs = self._task.observations.copy()
        self._ppo._last_episode_starts = self._task.world.steps == 0
        self._ppo.learn(self._round_steps, reset_num_timesteps=False)
        return {"steps": (number + 1) * self._round_steps, **self._task.take_averages()}

    def result(self) -> Controller:
        controller, policy = Controller(self._settings.width), self._ppo.policy
        controller.hidden.load_state_dict(policy.mlp_extractor.get_submodule("actor").state_dict())
        controller.output.load_state_dict(policy.action_net.state_dict())
        return controller
