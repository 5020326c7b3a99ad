"""Lane following, in the worlds of two-wheeled robots."""

import numpy as np

from anylane.common.compiled import Array
from anylane.control.sensors.base import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.tasks.base import Step, Task, Trial
from anylane.worlds.wheeled import columns
from anylane.worlds.wheeled.estimate import STATE_COLUMNS, STATE_SCALES
from anylane.worlds.wheeled.world import WheeledWorld

_SURVIVAL_BONUS = 1.0  # so that no penalty makes leaving the lane pay
_FAR_OFFSET = 0.1  # m, past which the centring penalty steepens no more
_PRICE_GAIN, _PRICE_INTEGRAL, _MOST_EXCESS = 1.5, 10, 0.15
_SENSES = {"dt": ["dt"], "wheel_speeds": ["left_speed", "right_speed"]}  # as fields of a robot


class SteeringTask(Task):
    world: WheeledWorld
    truth_size = len(STATE_COLUMNS)

    def __init__(self, settings: ControlSettings, world: WheeledWorld, sensor: Sensor, seed: int) -> None:
        super().__init__(settings, world, sensor, seed)
        self._steering, self._totals = np.zeros(world.num_envs, np.float32), np.zeros(5)
        self._centring = np.full(2, settings.centring)  # in force, and without its answer to the last round

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"steering": self._steering, "centring": self._centring}

    def end_round(self, share: float) -> dict[str, float]:
        speed, offset, angle, failures = self._totals[1:] / self._totals[0]
        self._totals[:] = 0
        if self.settings.mean_offset:  # a PI controller on the price of an offset
            excess = np.clip(offset / self.settings.mean_offset - 1, -_MOST_EXCESS, _MOST_EXCESS)
            gains = _PRICE_INTEGRAL * share + np.array([_PRICE_GAIN, 0])
            self._centring[:] = self._centring[1] * np.exp(excess * gains)
        return {
            "speed_m_s": speed,
            "offset_cm": 100 * offset,
            "angle_deg": np.degrees(angle),
            "failures_per_1000_steps": 1000 * failures,
        }

    def test_figures(self, trial: Trial) -> dict[str, float]:
        completion = 100 * trial.steps.mean() / self.world.episode_steps
        return {"test_completion_pct": completion, "test_distance_m": trial.gain.mean()}

    def _advance(self, outputs: Array, actions: Array, counted: Array | slice) -> Step:
        world, settings = self.world, self.settings
        speed, failed, timed_out = world.step(world.all, actions)
        offset, angle = abs(world.labels[:, columns.OFFSET]), abs(world.labels[:, columns.ANGLE])
        reward = (
            speed * (1 + settings.cornering * abs(world.labels[:, columns.CURVATURE]))
            + _SURVIVAL_BONUS * (settings.style == "tuned")
            - self._centring[0] * offset * (1 + np.minimum(offset, _FAR_OFFSET) / settings.centre_width)
            - settings.alignment * angle
            - settings.smoothness * (outputs[:, 0] - self._steering) ** 2
        )
        self._steering[:] = outputs[:, 0]
        self._totals += np.array(
            [len(speed[counted]), *(each[counted].sum() for each in (speed, offset, angle, failed))], float
        )
        return Step(reward, speed * world.robots["dt"], failed, timed_out)

    def _begin(self, envs: Array) -> None:
        self._steering[envs] = 0
        super()._begin(envs)

    def _truth(self, rows: Array | slice) -> Array:
        return self.world.labels[rows][:, STATE_COLUMNS] / STATE_SCALES

    def _sensed(self, rows: Array | slice) -> list[Array]:
        fields = ([self.world.robots[name][rows] for name in _SENSES[sense]] for sense in self.history.senses)
        return [np.column_stack(each).astype(np.float32) for each in fields]
