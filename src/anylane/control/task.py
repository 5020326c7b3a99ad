"""What PPO practises on: a world, seen through a sensor and the controller's history."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from anylane.common.compiled import Array
from anylane.control.history import make_history
from anylane.control.sensor import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.vec_env import BatchVecEnv
from anylane.worlds.drive import steering_to_duties
from anylane.worlds.duckie import columns, estimate
from anylane.worlds.duckie.parameters import DYNAMICS
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.environments import Episodes

_SURVIVAL_BONUS = 1.0  # so that no penalty makes leaving the lane pay
# The centring penalty steepens with the offset, since it is the rare wide turn that ends an episode.
_CENTRE_WIDTH, _FAR_OFFSET = 0.04, 0.1  # m
_TRUE_COLUMNS = np.array([*estimate.COLUMNS, columns.SPEED, columns.TURN_RATE])
_TRUE_SCALES = np.array([*estimate.SCALES, 0.3, 1.5], np.float32)
_SENSES = {"dt": ["dt"], "wheel_speeds": ["left_speed", "right_speed"]}  # as fields of a robot


class SteeringTask(BatchVecEnv):
    """An observation is the controller's features, then what only the critic sees: the true state and dynamics."""

    world: DuckieWorld

    def __init__(self, settings: ControlSettings, world: DuckieWorld, sensor: Sensor, seed: int) -> None:
        count, limit = world.num_envs, settings.max_steering
        self.world, self._sensor, self.history = world, sensor, make_history(settings, sensor.sight.size)
        self._settings, self._episodes = settings, Episodes(world, seed)
        self._dynamics = [self.world.sampler.names.index(parameter.name) for parameter in DYNAMICS]
        self._nominal = self.world.sampler.nominal[self._dynamics]
        self._spread = np.array([parameter.default.spread for parameter in DYNAMICS], np.float32)

        size = self.history.feature_size + len(_TRUE_COLUMNS) + len(DYNAMICS)
        observations = spaces.Box(-np.inf, np.inf, (size,), np.float32)
        super().__init__(count, observations, spaces.Box(-limit, limit, (1,), np.float32))
        self.observations = np.zeros((count, size), np.float32)
        self.memory = np.zeros((count, self.history.memory_size), np.float32)
        self._steering = np.zeros(count, np.float32)
        self._totals = np.zeros(5)
        self._no_info: dict[str, Any] = {}

    def arrays(self) -> dict[str, Array]:
        own: dict[str, Array] = {"observations": self.observations, "memory": self.memory, "steering": self._steering}
        return {**self._episodes.arrays(), **self._sensor.arrays, **own}

    def reset(self) -> Array:
        self._begin(self.world.all)
        return self.observations.copy()

    def step_wait(self) -> VecEnvStepReturn:
        world, settings, steering = self.world, self._settings, self._actions
        speed, failed, timed_out = world.step(world.all, np.concatenate(steering_to_duties(steering), axis=1))
        is_tuned = settings.style == "tuned"
        offset, angle = abs(world.labels[:, columns.OFFSET]), abs(world.labels[:, columns.ANGLE])
        reward = (
            speed
            + _SURVIVAL_BONUS * is_tuned
            - settings.centring * offset * (1 + np.minimum(offset, _FAR_OFFSET) / _CENTRE_WIDTH)
            - settings.alignment * angle
            - settings.smoothness * (steering[:, 0] - self._steering) ** 2
        )
        self._steering[:] = steering[:, 0]
        self._totals += (self.num_envs, speed.sum(), offset.sum(), angle.sum(), failed.sum())
        self.memory[:, :1] = self.history.remember(torch.from_numpy(self.memory[:, :1]), torch.from_numpy(steering))
        self._observe(world.all)

        infos, done = [self._no_info] * self.num_envs, failed | timed_out
        for env in np.flatnonzero(timed_out):
            infos[env] = {"TimeLimit.truncated": True, "terminal_observation": self.observations[env].copy()}
        if done.any():
            self._begin(np.flatnonzero(done))
        # Scaled so that returns are of the order of 1, which the critic learns fastest
        scale = 2 * (1 - settings.discount) if is_tuned else 1
        return self.observations.copy(), (scale * reward).astype(np.float32), done, infos

    def take_averages(self) -> dict[str, float]:
        """Over the steps since the last call."""
        speed, offset, angle, failures = self._totals[1:] / self._totals[0]
        self._totals[:] = 0
        return {
            "speed_m_s": speed,
            "offset_cm": 100 * offset,
            "angle_deg": np.degrees(angle),
            "failures_per_1000_steps": 1000 * failures,
        }

    def _begin(self, envs: Array) -> None:
        self._episodes.begin(envs)
        self.memory[envs], self._steering[envs] = 0, 0
        self._observe(envs)

    def _observe(self, envs: Array) -> None:
        world, rows = self.world, slice(None) if len(envs) == self.num_envs else envs
        sensed = (np.column_stack([world.robots[name][rows] for name in _SENSES[each]]) for each in self.history.senses)
        given = (self.memory[rows], self._sensor(world, envs), *(each.astype(np.float32) for each in sensed))
        features, memory = self.history(*map(torch.from_numpy, given))
        truth = world.labels[rows][:, _TRUE_COLUMNS] / _TRUE_SCALES
        dynamics = (world.sampler.values[rows][:, self._dynamics] - self._nominal) / self._spread
        self.memory[rows] = memory.numpy()
        self.observations[rows] = np.concatenate([features.numpy(), truth, dynamics], axis=1)
