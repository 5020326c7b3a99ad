"""PPO and A2C, whose critic may know more than their actor."""

import math
from typing import Any

from stable_baselines3 import A2C, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs
from torch import Tensor, nn

from anylane.common.capacity import check_fits
from anylane.control.controller import actor_layers, hidden_layers
from anylane.control.learners.base import Weights, weights_of
from anylane.control.learners.library import LibraryLearner
from anylane.control.tasks.base import Task
from anylane.learning.soap import Soap

# Of the learning rate. The critic needs all of it, which would kill a convolutional actor's units.
_PIXELS_SHARE = 0.15


class _Networks(nn.Module):
    """The actor sees the controller's features. A privileged critic sees the truth, and nothing of a camera."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        settings, sight, history = task.settings, task.sensor.sight, task.history
        self.actor, self._features = actor_layers(settings, sight, history), slice(history.feature_size)
        if settings.privileged:
            first = history.frames * sight.size if settings.sensor == "camera" else 0
            self.critic, self._known = hidden_layers(settings, task.observations.shape[1] - first), slice(first, None)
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
    def __init__(self, *arguments: Any, task: Task, **options: Any) -> None:
        self._task = task
        super().__init__(*arguments, **options)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Networks(self._task)  # type: ignore[assignment]

    def evaluate_actions(self, obs: PyTorchObs, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """Caution takes the entropy's place in the library's loss, for which a set deviation has no use."""
        values, log_chances, entropy = super().evaluate_actions(obs, actions)
        if self._task.settings.is_advised:
            assert isinstance(obs, Tensor)
            entropy = -self._task.imprudence(obs, self.action_dist.mode())
        return values, log_chances, entropy


class OnPolicy(LibraryLearner):
    """The deviation of its exploration is set, and not learnt."""

    def _build(self) -> None:
        super()._build()
        policy = self.model.policy
        if not self.settings.is_discrete:
            policy.log_std.requires_grad_(False)
        if self.settings.optimizer == "soap":
            policy.optimizer = Soap(policy.parameters())
        if self.task.sensor.sight.reader and self.settings.style == "tuned":
            actor = [*policy.mlp_extractor.actor.parameters(), *policy.action_net.parameters()]
            critic = [*policy.mlp_extractor.critic.parameters(), *policy.value_net.parameters()]
            policy.optimizer.param_groups[0]["params"] = critic
            policy.optimizer.add_param_group({"params": actor, "share": _PIXELS_SHARE})
        self.optimizers = [policy.optimizer]
        self.model._update_learning_rate = lambda _: None  # it would give all groups the same

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        for group in self.optimizers[0].param_groups:
            group["lr"] = self.learning_rate * group.get("share", 1)
        if not self.settings.is_discrete:
            self.model.policy.log_std.fill_(self.exploration(number))
        return super()._learn(number, seed)

    def _weights(self) -> Weights:
        return weights_of(hidden=self.model.policy.mlp_extractor.actor, output=self.model.policy.action_net)

    def _policy(self) -> dict[str, Any]:
        size = 2 * self.rollout * self.task.observations.nbytes  # the library reorders a copy
        check_fits(size, f"a round of {self.round_steps:,} steps", "lower --control.envs or --control.rollout")
        caution = self.settings.caution * self.settings.is_advised
        return {"policy": _Policy, "policy_kwargs": {"task": self.task}, "ent_coef": caution}


class Ppo(OnPolicy):
    def _make_model(self, **common: Any) -> BaseAlgorithm:
        return PPO(**self._policy(), **self._updates(), **common)

    def _updates(self) -> dict[str, Any]:
        settings, batch = self.settings, min(self.settings.batch, self.round_steps)
        while self.round_steps % batch == 1:  # a last batch of one has no deviation to normalize by
            batch += 1
        batches = {"batch_size": batch, "n_epochs": settings.epochs}
        return {"n_steps": self.rollout, "gae_lambda": settings.gae_lambda, **batches}


class A2c(OnPolicy):
    def _make_model(self, **common: Any) -> BaseAlgorithm:
        """It takes one gradient step on each stretch of steps, which is about a batch and divides a round."""
        stretch = math.gcd(self.rollout, 2 ** round(math.log2(max(self.settings.batch / self.task.num_envs, 1))))
        return A2C(**self._policy(), n_steps=stretch, gae_lambda=self.settings.gae_lambda, **common)
