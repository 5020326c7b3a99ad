"""What every way of training a controller does in a round."""

import math
from abc import abstractmethod

import numpy as np
import torch

from anylane.control.controller import Controller
from anylane.control.learners import make_controller
from anylane.control.tasks.base import Task
from anylane.learning.trainer import Trainer
from anylane.randomization.adaptive import AdaptiveSampler
from anylane.randomization.streams import derive_seed

type Weights = dict[str, torch.Tensor]


class Learner(Trainer):
    def __init__(self, task: Task, seed: int, device: torch.device, test: Task | None = None) -> None:
        """`test` is driven without exploration after each round, always on the same episodes."""
        self.task, self.settings, self.device, self._seed, self._test = task, task.settings, device, seed, test
        self.rollout = self._rollout()
        self.round_steps = task.num_envs * self.rollout
        self.rounds = math.ceil(self.settings.steps / self.round_steps)
        self.learning_rate, self.arrays = self.settings.learning_rate, task.arrays()
        torch.manual_seed(seed)
        self._build()
        task.reset()

    def train_round(self, number: int) -> dict[str, float]:
        # The libraries draw from the global generators. Seeding them each round leaves no state to save.
        seed = derive_seed(self._seed, f"round {number}")
        (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)  # torch's takes 2 ms
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if self.settings.style == "tuned":
            self.learning_rate = self.settings.learning_rate * (1 - number / self.rounds)
        if not self.task.world.is_in_arrays:  # a checkpoint could not hold its episodes, so none outlasts a round
            self.task.reset()
        own, averages = self._learn(number, seed), self.task.end_round(1 / self.rounds)
        return {"steps": (number + 1) * self.round_steps, **averages, **own, **self._observations()}

    def result(self) -> Controller:
        controller = make_controller(self.settings, self.task.sensor.sight)
        controller.load_state_dict(self._weights())
        return controller

    def exploration(self, number: int) -> float:
        """The logarithm of it, which falls in a straight line."""
        first, last = self.settings.exploration
        return math.log(first) + number / self.rounds * math.log(last / first)

    def _rollout(self) -> int:
        """A world with fewer environments than the settings ask for takes longer rollouts."""
        return math.ceil(self.settings.envs * self.settings.rollout / self.task.num_envs)

    def _observations(self) -> dict[str, float]:
        point: dict[str, float] = {}
        if self._test:
            trial = self._test.trial(self.result(), derive_seed(0, "tests in training") + self._test.world.all)
            point |= self._test.test_figures(trial)
        if isinstance(sampler := self.task.world.sampler, AdaptiveSampler):
            point["ranges_in_force_pct"] = 100 * sampler.coverage()
            for name, (low, high) in sampler.ranges().items():
                point |= {f"{name}:low": low, f"{name}:high": high}
        return point

    @abstractmethod
    def _build(self) -> None:
        """Sets `networks` and `optimizers`, and adds to `arrays`."""

    @abstractmethod
    def _learn(self, number: int, seed: int) -> dict[str, float]:
        """Takes `round_steps` steps. Returns any figures of its own for the curves."""

    @abstractmethod
    def _weights(self) -> Weights:
        """What was learnt, under the controller's names."""


def weights_of(**parts: torch.nn.Module) -> Weights:
    return torch.nn.ModuleDict(parts).state_dict()
