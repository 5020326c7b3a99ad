"""Runs an algorithm of Stable-Baselines3 a round at a time."""

from abc import abstractmethod
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger

from anylane.control.controller import activation
from anylane.control.learners.base import Learner


class LibraryLearner(Learner):
    model: Any

    def _build(self) -> None:
        common = {"env": self.task, "gamma": self.settings.discount, "device": self.device}
        self.model = self._make_model(learning_rate=lambda _: self.learning_rate, **common)
        self.model.set_logger(Logger(None, []))
        self.model._update_info_buffer = lambda *_: None  # a loop over every environment, for logs that nobody reads
        self.networks = self.model.policy

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        self.model._last_obs = self.task.observations.copy()
        self.model._last_episode_starts = self.task.world.steps == 0
        self.model.num_timesteps = number * self.round_steps
        self.model.learn(self.round_steps, log_interval=None, reset_num_timesteps=False)
        return {}

    def _layers(self) -> dict[str, Any]:
        """For the library's own policies, those of `hidden_layers`."""
        return {"net_arch": [self.settings.width] * 2, "activation_fn": activation(self.settings)}

    @abstractmethod
    def _make_model(self, **common: Any) -> BaseAlgorithm: ...
