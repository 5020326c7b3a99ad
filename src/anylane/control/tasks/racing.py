"""Laps of the Racing world."""

import numpy as np

from anylane.common.compiled import Array
from anylane.control.sensor import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.tasks.base import Step, Task, Trial
from anylane.worlds.racing import columns, race
from anylane.worlds.racing.estimate import MEANS, SCALES
from anylane.worlds.racing.world import RacingWorld

_LOST = 20.0  # units from the track's centre
# Offsets. A tile that is missed costs far more than any line gains, so the price begins before the last wheel is off.
_SAFE, _LAST_WHEEL = 6.0, 8.0
_FULL_PAY = 100.0  # units/s of progress, which is the top speed


class RacingTask(Task):
    """In the tuned style, a car that is lost has failed, and a lap's end, which it cannot see, is a time-out."""

    world: RacingWorld
    truth_size = columns.LABELS

    def __init__(self, settings: ControlSettings, world: RacingWorld, sensor: Sensor, seed: int) -> None:
        super().__init__(settings, world, sensor, seed)
        if settings.style == "tuned":
            self.reward_scale /= settings.repeat
        self._scores, self._steps, self._ended = np.zeros(world.num_envs), np.zeros(3), np.zeros(3)

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"scores": self._scores}

    def end_round(self, share: float) -> dict[str, float]:
        (steps, speed, off_road), (episodes, score, length) = self._steps.tolist(), self._ended.tolist()
        self._steps[:] = self._ended[:] = 0
        ended = {"episode_score": score / episodes, "episode_length": length / episodes} if episodes else {}
        return {"speed_units_s": speed / steps, "off_road_pct": 100 * off_road / steps, **ended}

    def test_figures(self, trial: Trial) -> dict[str, float]:
        return {"test_score": trial.gain.mean()}

    def _advance(self, outputs: Array, actions: Array, counted: Array | slice) -> Step:
        world, settings, cars = self.world, self.settings, self.world.cars
        reward, score, is_going = np.zeros(self.num_envs), np.zeros(self.num_envs), np.ones(self.num_envs, bool)
        for _ in range(settings.repeat):
            earned, terminated, truncated = world.step(np.flatnonzero(is_going), actions)
            is_off = cars["on_road"] == 0
            score += is_going * earned
            if settings.off_road is not None:
                over = (abs(world.labels[:, columns.OFFSET]) - _SAFE) / (_LAST_WHEEL - _SAFE)
                earned = ~is_off * cars["progress_speed"] / _FULL_PAY - settings.off_road * over.clip(0, 1.2) ** 2
            reward += is_going * earned
            is_going &= ~(terminated | truncated)
        failed = terminated
        if settings.style == "tuned":
            cars["ending"][abs(world.labels[:, columns.OFFSET]) > _LOST] = race.LOST
            failed = world.terminated() & ~world.succeeded()
        is_over, speeds = failed | ~is_going, world.labels[counted, columns.SPEED]
        self._scores += score
        self._steps += (len(speeds), speeds.sum(), is_off[counted].sum())
        self._ended += (is_over.sum(), self._scores[is_over].sum(), world.steps[is_over].sum())
        return Step(reward, score, failed, is_over & ~failed)

    def _begin(self, envs: Array) -> None:
        self._scores[envs] = 0
        super()._begin(envs)

    def _truth(self, rows: Array | slice) -> Array:
        return (self.world.labels[rows] - MEANS) / SCALES
