"""DQN on the levels of steering."""

import math

import numpy as np
from torch import nn

from anylane.control.controller import Controller
from anylane.control.learners import make_controller
from anylane.control.learners.base import Learner
from anylane.learning.dqn import Dqn
from anylane.learning.replay import Replay

_RETURN_STEPS = 3
_TARGET_STEPS = 32  # of each environment between copies of the network


class QLearning(Learner):
    def _build(self) -> None:
        settings = self.settings
        self.networks = self._dqn = Dqn(_layers(make_controller(settings, self.task.sensor.sight)), self.device)
        self._replay = Replay(min(settings.replay, 2 * settings.steps), self.task.observations, _RETURN_STEPS)
        self.optimizers, self.arrays = [self._dqn.optimizer], {**self.arrays, **self._replay.arrays()}

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        task, settings, rng, values = self.task, self.settings, np.random.default_rng(seed), []
        for step in range(number * self.rollout, (number + 1) * self.rollout):
            observations = task.observations.copy()
            actions = self._dqn.act(observations, math.exp(self.exploration(number)), rng)
            _, rewards, is_over, infos = task.step(actions)
            cut = np.array([env for env in np.flatnonzero(is_over) if infos[env]], int)
            self._replay.add(observations, actions, rewards, is_over & ~np.isin(task.world.all, cut))
            if len(cut):
                self._replay.add_last(cut, np.stack([infos[env]["terminal_observation"] for env in cut]))
            for _ in range(settings.updates_per_step(task.num_envs) * (step > _RETURN_STEPS)):
                batch = self._replay.sample(rng, settings.batch, settings.discount)
                values.append(self._dqn.update(batch, self.learning_rate))
            if step % _TARGET_STEPS == 0:
                self._dqn.refresh_target()
        if not task.world.is_in_arrays:  # its episodes end with the round
            self._replay.add_last(task.world.all, task.observations)
        return {"q_value": sum(values) / max(len(values), 1)}

    def _fill(self, controller: Controller) -> None:
        _layers(controller).load_state_dict(self._dqn.network.state_dict())


def _layers(controller: Controller) -> nn.Module:
    return nn.Sequential(controller.get_submodule("hidden"), controller.get_submodule("output"))
