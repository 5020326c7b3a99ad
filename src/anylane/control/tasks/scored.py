"""Tasks with a score for each episode, whose actions may be held for several frames."""

from abc import abstractmethod

import numpy as np

from anylane.common.compiled import Array
from anylane.control.sensors.base import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.tasks.base import Step, Task, Trial
from anylane.worlds.base import World


class ScoredTask(Task):
    def __init__(self, settings: ControlSettings, world: World, sensor: Sensor, seed: int) -> None:
        super().__init__(settings, world, sensor, seed)
        if settings.style == "tuned":
            self.reward_scale /= settings.repeat
        self._scores, self._ended, self._totals = np.zeros(world.num_envs), np.zeros(3), dict[str, float]()
        self._steps = 0

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"scores": self._scores}

    def end_round(self, share: float) -> dict[str, float]:
        means, (episodes, score, length) = (
            {name: total / self._steps for name, total in self._totals.items()},
            self._ended.tolist(),
        )
        self._ended[:], self._totals, self._steps = 0, {}, 0
        return means | ({"episode_score": score / episodes, "episode_length": length / episodes} if episodes else {})

    def test_figures(self, trial: Trial) -> dict[str, float]:
        return {"test_score": trial.gain.mean()}

    @abstractmethod
    def _paid(self, earned: Array) -> Array:
        """For the frame that the world has just given this reward for."""

    @abstractmethod
    def _failed(self, terminated: Array) -> Array:
        """After an action's last frame."""

    @abstractmethod
    def _figures(self, failed: Array) -> dict[str, Array]:
        """Of each environment, for the curves."""

    def _advance(self, outputs: Array, actions: Array, counted: Array | slice) -> Step:
        reward, score, is_going = np.zeros(self.num_envs), np.zeros(self.num_envs), np.ones(self.num_envs, bool)
        for _ in range(self.settings.repeat):
            earned, terminated, truncated = self.world.step(np.flatnonzero(is_going), actions)
            score += is_going * earned
            reward += is_going * self._paid(earned)
            is_going &= ~(terminated | truncated)
        is_over = (failed := self._failed(terminated)) | ~is_going
        self._scores += score
        self._steps += len(failed[counted])
        for name, values in self._figures(failed).items():
            self._totals[name] = self._totals.get(name, 0) + float(values[counted].sum())
        self._ended += (is_over.sum(), self._scores[is_over].sum(), self.world.steps[is_over].sum())
        return Step(reward, score, failed, is_over & ~failed)

    def _begin(self, envs: Array) -> None:
        self._scores[envs] = 0
        super()._begin(envs)
