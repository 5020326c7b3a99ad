"""What PPO practises on: the world without its camera, seen through the controller's history."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from anylane.common.compiled import Array
from anylane.control import sensor
from anylane.control.controller import MAX_STEERING, History
from anylane.control.settings import ControlSettings
from anylane.control.vec_env import BatchVecEnv
from anylane.randomization.settings import Layers
from anylane.worlds.drive import steering_to_duties
from anylane.worlds.duckie import estimate, motion
from anylane.worlds.duckie.parameters import DYNAMICS
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.environments import Episodes

_SURVIVAL_BONUS = 1.0  # so that no penalty makes leaving the lane pay
# The centring penalty steepens with the offset, since it is the rare wide turn that ends an episode.
_CENTRE_WIDTH, _FAR_OFFSET = 0.04, 0.1  # m
_TRUE_COLUMNS = np.array([*estimate.COLUMNS, motion.CURVATURE, motion.SPEED, motion.TURN_RATE])
_TRUE_SCALES = np.array([*estimate.SCALES, 4, 0.3, 1.5], np.float32)


class SteeringTask(BatchVecEnv):
    """An observation is the controller's features, then what only the critic sees: the true state and dynamics."""

    world: DuckieWorld

    def __init__(self, settings: ControlSettings, randomization: Layers, seed: int) -> None:
        count = settings.envs
        self.world = DuckieWorld(count, randomization=randomization, town_seed=seed, action="wheels")
        self._settings, self._episodes, self._history = settings, Episodes(self.world, seed), History()
        self._dynamics = [self.world.sampler.names.index(parameter.name) for parameter in DYNAMICS]
        self._nominal = self.world.sampler.nominal[self._dynamics]
        self._spread = np.array([parameter.default.spread for parameter in DYNAMICS], np.float32)

        size = History.feature_size + len(_TRUE_COLUMNS) + len(DYNAMICS)
        observations = spaces.Box(-np.inf, np.inf, (size,), np.float32)
        super().__init__(count, observations, spaces.Box(-MAX_STEERING, MAX_STEERING, (1,), np.float32))
        self.observations = np.zeros((count, size), np.float32)
        self.memory = np.zeros((count, History.memory_size), np.float32)
        self._errors = np.zeros((count, 2, sensor.SOURCES))
        self._lanes = np.zeros((count, estimate.SIZE), np.float32)
        self._steering = np.zeros(count, np.float32)
        self._totals = np.zeros(5)
        self._no_info: dict[str, Any] = {}

    def arrays(self) -> dict[str, Array]:
        own: dict[str, Array] = {"observations": self.observations, "memory": self.memory, "errors": self._errors}
        return self._episodes.arrays() | own | {"steering": self._steering}

    def reset(self) -> Array:
        self._begin(self.world.all)
        return self.observations.copy()

    def step_wait(self) -> VecEnvStepReturn:
        world, settings, steering = self.world, self._settings, self._actions
        speed, failed, timed_out = world.step(world.all, np.concatenate(steering_to_duties(steering), axis=1))
        offset, angle = abs(world.labels[:, motion.OFFSET]), abs(world.labels[:, motion.ANGLE])
        reward = (
            speed
            + _SURVIVAL_BONUS
            - settings.centring * offset * (1 + np.minimum(offset, _FAR_OFFSET) / _CENTRE_WIDTH)
            - settings.alignment * angle
            - settings.smoothness * (steering[:, 0] - self._steering) ** 2
        )
        self._steering[:] = steering[:, 0]
        self._totals += (self.num_envs, speed.sum(), offset.sum(), angle.sum(), failed.sum())
        self.memory[:] = History.remember(torch.from_numpy(self.memory), torch.from_numpy(steering)).numpy()
        self._observe(world.all)

        infos, done = [self._no_info] * self.num_envs, failed | timed_out
        for env in np.flatnonzero(timed_out):
            infos[env] = {"TimeLimit.truncated": True, "terminal_observation": self.observations[env].copy()}
        if done.any():
            self._begin(np.flatnonzero(done))
        # Scaled so that returns are of the order of 1, which the critic learns fastest
        return self.observations.copy(), (2 * (1 - settings.discount) * reward).astype(np.float32), done, infos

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
        world, noise = self.world, self._settings.sensor_noise
        sensor.sense(envs, world.keys, world.steps, world.robots, world.seen, noise, self._errors, self._lanes)
        rows = slice(None) if len(envs) == self.num_envs else envs
        dt = world.robots["dt"][rows, None].astype(np.float32)
        features, memory = self._history(*map(torch.from_numpy, (self.memory[rows], self._lanes[rows], dt)))
        truth = world.labels[rows][:, _TRUE_COLUMNS] / _TRUE_SCALES
        dynamics = (world.sampler.values[rows][:, self._dynamics] - self._nominal) / self._spread
        self.memory[rows] = memory.numpy()
        self.observations[rows] = np.concatenate([features.numpy(), truth, dynamics], axis=1)
