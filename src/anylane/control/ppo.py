"""Trains the controller with Stable-Baselines3's PPO, one rollout at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from anylane.control.controller import Controller, Sight, actor_layers, hidden_layers
from anylane.control.sensor import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.task import SteeringTask
from anylane.learning.trainer import Trainer
from anylane.randomization.streams import derive_seed
from anylane.worlds.duckie.world import DuckieWorld

_PIXELS_SHARE = (
    0.15  # of the learning rate. The critic needs all of it, which would kill a convolutional actor's units.
)


class _Networks(nn.Module):
    """The actor sees the controller's features. A tuned critic sees the truth, and nothing of a camera's frames."""

    def __init__(self, settings: ControlSettings, sight: Sight, task: SteeringTask) -> None:
        super().__init__()
        history, size = task.history, task.observations.shape[1]
        self.actor, self._features = actor_layers(settings, sight, history), slice(history.feature_size)
        if settings.style == "tuned":
            first = history.frames * sight.size if settings.sensor == "camera" else 0
            self.critic, self._known = hidden_layers(settings, size - first), slice(first, None)
        else:
            self.critic, self._known = actor_layers(settings, sight, history), self._features
        self.latent_dim_pi = self.latent_dim_vf = settings.width

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(observations), self.forward_critic(observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.actor(observations[:, self._features])

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.critic(observations[:, self._known])


class _Policy(ActorCriticPolicy):
    def __init__(self, *arguments: Any, networks: Callable[[], _Networks], **options: Any) -> None:
        self._make_networks = networks
        super().__init__(*arguments, **options)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = self._make_networks()  # type: ignore[assignment]


class _Ppo(PPO):
    def _update_learning_rate(self, optimizers: object) -> None:
        for group in self.policy.optimizer.param_groups:
            group["lr"] = self.lr_schedule(0) * group.get("share", 1)


class ControlTrainer(Trainer):
    def __init__(
        self, settings: ControlSettings, world: DuckieWorld, sensor: Sensor, seed: int, device: torch.device
    ) -> None:
        """A world with fewer environments than the settings ask for takes longer rollouts."""
        self._settings, self._seed, self._sight = settings, seed, sensor.sight
        self._task = SteeringTask(settings, world, sensor, seed)
        rollout = math.ceil(settings.envs * settings.rollout / world.num_envs)
        self._round_steps = world.num_envs * rollout
        self.rounds = math.ceil(settings.steps / self._round_steps)
        self._learning_rate = settings.learning_rate
        torch.manual_seed(self._seed)
        self._ppo = _Ppo(
            _Policy,
            self._task,
            learning_rate=lambda _: self._learning_rate,
            n_steps=rollout,
            batch_size=min(settings.batch, self._round_steps),
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=settings.gae_lambda,
            policy_kwargs={"networks": lambda: _Networks(settings, sensor.sight, self._task)},
            device=device,
        )
        if sensor.sight.reader and settings.style == "tuned":
            policy = self._ppo.policy
            actor = [*policy.mlp_extractor.get_submodule("actor").parameters(), *policy.action_net.parameters()]
            critic = [*policy.mlp_extractor.get_submodule("critic").parameters(), *policy.value_net.parameters()]
            policy.optimizer = torch.optim.Adam(
                [{"params": critic}, {"params": actor, "share": _PIXELS_SHARE}], eps=1e-5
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
        if self._settings.style == "tuned":
            self._learning_rate = self._settings.learning_rate * (1 - progress)
        if not self._task.world.is_in_arrays:  # a checkpoint could not hold its episodes, so none outlasts a round
            self._task.reset()
        self._ppo.policy.log_std.fill_(math.log(first) + progress * math.log(last / first))
        self._ppo._last_obs = self._task.observations.copy()
        self._ppo._last_episode_starts = self._task.world.steps == 0
        self._ppo.learn(self._round_steps, reset_num_timesteps=False)
        return {"steps": (number + 1) * self._round_steps, **self._task.take_averages()}

    def result(self) -> Controller:
        controller, policy = Controller(self._settings, self._sight), self._ppo.policy
        controller.hidden.load_state_dict(policy.mlp_extractor.get_submodule("actor").state_dict())
        controller.output.load_state_dict(policy.action_net.state_dict())
        return controller
