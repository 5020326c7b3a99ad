"""DQN on the discrete actions."""

import numpy as np
import torch
from torch import nn

from anylane.common.compiled import Array
from anylane.control.controller import Controller
from anylane.control.learners import make_controller
from anylane.control.learners.base import Learner, Weights, weights_of
from anylane.learning.dqn import Dqn
from anylane.learning.overestimation import Overestimation
from anylane.learning.replay import Replay


class QLearning(Learner):
    """Its values and returns are logged in the units of the reward."""

    def _build(self) -> None:
        task, settings, sight = self.task, self.settings, self.task.sensor.sight
        layers, augment = _layers(make_controller(settings, sight)), sight.augment if settings.svea else None
        self.networks = self._dqn = Dqn(layers, self.device, settings.double, augment, settings.optimizer == "soap")
        # The replay stacks frames again, and so needs only the newest.
        frames, size = (task.history.frames, sight.size) if sight.is_bytes else (1, task.history.feature_size)
        self._kept = slice(size)
        capacity = min(settings.replay, 2 * self.rounds * self.round_steps)
        self._replay = Replay(capacity, task.observations[:, self._kept], settings.return_steps, frames)
        self._excess = Overestimation(task.num_envs, settings.discount)
        self.optimizers = [self._dqn.optimizer]
        self.arrays = {**self.arrays, **self._replay.arrays(), "overestimation": self._excess.running}

    def _learn(self, number: int, seed: int) -> dict[str, float]:
        task, settings, rng, values = self.task, self.settings, np.random.default_rng(seed), []
        count, (first, last) = task.num_envs, settings.exploration
        for step in range(number * self.rollout, (number + 1) * self.rollout):
            explored = min(step / (settings.exploring_share * self.rounds * self.rollout), 1)
            values.append(self._act(first + explored * (last - first), rng))
            if step > settings.return_steps and step * count >= settings.warm_up:
                before, after = (each * count * settings.epochs // settings.batch for each in (step, step + 1))
                for _ in range(after - before):
                    self._dqn.update(self._replay.sample(rng, settings.batch, settings.discount), self.learning_rate)
            if step % max(settings.target_steps // count, 1) == 0:
                self._dqn.refresh_target()
        if not task.world.is_in_arrays:  # its episodes end with the round
            self._cut_short(task.world.all, task.observations)
        return {"q_value": np.mean(values).item(), **self._excess.take()}

    def _act(self, chance: float, rng: np.random.Generator) -> float:
        """A step of every environment. Returns the mean value of the actions."""
        task, observations = self.task, self.task.observations.copy()
        actions, values = self._dqn.act(observations, chance, rng)
        _, rewards, is_over, infos = task.step(actions)
        is_cut = np.array(list(map(bool, infos)))
        self._replay.add(observations[:, self._kept], actions, rewards, is_over & ~is_cut)
        self._excess.add(values / task.reward_scale, rewards / task.reward_scale)
        self._excess.end(np.flatnonzero(is_over & ~is_cut), 0)
        if len(cut := np.flatnonzero(is_cut)):
            self._cut_short(cut, np.stack([infos[env]["terminal_observation"] for env in cut]))
        return values.mean() / task.reward_scale

    def _cut_short(self, envs: Array, observations: Array) -> None:
        self._replay.add_last(envs, observations[:, self._kept])
        self._excess.end(envs, self._dqn.values(observations).max(axis=1) / self.task.reward_scale)

    def _weights(self) -> Weights:
        hidden, output = self._dqn.network.children()
        return weights_of(hidden=hidden, output=output)


def _layers(controller: Controller) -> nn.Module:
    layers = nn.Sequential(controller.get_submodule("hidden"), controller.get_submodule("output"))
    return layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
