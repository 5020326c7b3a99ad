"""What a controller practises on: a world, seen through a sensor and the controller's history."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from anylane.common.compiled import Array
from anylane.control.controller import Controller
from anylane.control.history import make_history
from anylane.control.sensor import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.vec_env import BatchVecEnv
from anylane.worlds.environments import Episodes
from anylane.worlds.wheeled import columns
from anylane.worlds.wheeled.drive import steering_to_duties
from anylane.worlds.wheeled.estimate import STATE_COLUMNS, STATE_SCALES
from anylane.worlds.wheeled.world import WheeledWorld

_SURVIVAL_BONUS = 1.0  # so that no penalty makes leaving the lane pay
_FAR_OFFSET = 0.1  # m, past which the centring penalty steepens no more
_PRICE_GAIN, _PRICE_INTEGRAL, _MOST_EXCESS = 1.5, 10, 0.15
_SENSES = {"dt": ["dt"], "wheel_speeds": ["left_speed", "right_speed"]}  # as fields of a robot


class Trial(NamedTuple):
    """Totals of an episode in each environment."""

    steps: Array
    reward: Array
    distance: Array


class SteeringTask(BatchVecEnv):
    """An observation is the controller's features, and then for a privileged critic the true state and dynamics."""

    world: WheeledWorld

    def __init__(self, settings: ControlSettings, world: WheeledWorld, sensor: Sensor, seed: int) -> None:
        count, limit = world.num_envs, settings.max_steering
        self.world, self.sensor, self.history = world, sensor, make_history(settings, sensor.sight)
        self.settings, self._episodes = settings, Episodes(world, seed)
        dynamics = {column: each for column, each in enumerate(world.parameters) if each.group == "dynamics"}
        self._dynamics, self._nominal = list(dynamics), world.sampler.nominal[list(dynamics)]
        self._spread = np.array([parameter.default.spread for parameter in dynamics.values()], np.float32)
        # So that returns are of the order of 1, which a critic learns fastest
        self.reward_scale = 2 * (1 - settings.discount) if settings.style == "tuned" else 1

        size = self.history.feature_size + settings.privileged * (len(STATE_COLUMNS) + len(dynamics))
        self._levels = np.array(settings.steering_levels, np.float32)[:, None]
        actions = spaces.Discrete(settings.levels) if settings.is_discrete else spaces.Box(-limit, limit, (1,))
        super().__init__(count, spaces.Box(-np.inf, np.inf, (size,), np.float32), actions)
        self.observations = np.zeros((count, size), np.float32)
        self.memory = np.zeros((count, self.history.memory_size), np.float32)
        self._steering = np.zeros(count, np.float32)
        self._totals = np.zeros(5)
        self._centring = np.full(2, settings.centring)  # in force, and without its answer to the last round
        self._no_info: dict[str, Any] = {}

    def arrays(self) -> dict[str, Array]:
        own: dict[str, Array] = {"observations": self.observations, "memory": self.memory, "steering": self._steering}
        return {**self._episodes.arrays(), **self.sensor.arrays, **own, "centring": self._centring}

    def reset(self) -> Array:
        self._begin(self.world.all)
        return self.observations.copy()

    def step_wait(self) -> VecEnvStepReturn:
        steering = self._levels[self._actions] if self.settings.is_discrete else self._actions
        reward, _, failed, timed_out = self._advance(steering, slice(None))
        infos, done = [self._no_info] * self.num_envs, failed | timed_out
        for env in np.flatnonzero(timed_out):
            infos[env] = {"TimeLimit.truncated": True, "terminal_observation": self.observations[env].copy()}
        if done.any():
            self._begin(np.flatnonzero(done))
        return self.observations.copy(), (self.reward_scale * reward).astype(np.float32), done, infos

    @torch.no_grad()
    def trial(self, controller: Controller, seeds: Array) -> Trial:
        """Drive the first episode of each environment's seed to its end."""
        self._episodes.seed(seeds.tolist())
        self.reset()
        state = [torch.zeros(self.num_envs, controller.state_size)] * bool(controller.state_size)
        totals, is_running = np.zeros((3, self.num_envs)), np.ones(self.num_envs, bool)
        for _ in range(self.world.episode_steps):
            features = torch.from_numpy(self.observations[:, : self.history.feature_size])
            steering, *state = controller.steer(features, *state)
            reward, speed, failed, _ = self._advance(
                steering.clamp(-controller.limit, controller.limit).numpy(), is_running
            )
            if not (is_running := is_running & ~failed).any():
                break
            totals += is_running * np.array([is_running, reward, speed * self.world.robots["dt"]])
        return Trial(*totals)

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

    def reprice(self, offset: float, share: float) -> None:
        """A PI controller on the price of an offset, after a round that was this share of the training."""
        if self.settings.mean_offset:
            excess = np.clip(offset / self.settings.mean_offset - 1, -_MOST_EXCESS, _MOST_EXCESS)
            self._centring[:] = self._centring[1] * np.exp(
                excess * (_PRICE_INTEGRAL * share + np.array([_PRICE_GAIN, 0]))
            )

    def _advance(self, steering: Array, counted: Array | slice) -> tuple[Array, Array, Array, Array]:
        """Reward, speed along the lane, failed and timed out."""
        world, settings = self.world, self.settings
        speed, failed, timed_out = world.step(world.all, np.concatenate(steering_to_duties(steering), axis=1))
        offset, angle = abs(world.labels[:, columns.OFFSET]), abs(world.labels[:, columns.ANGLE])
        reward = (
            speed * (1 + settings.cornering * abs(world.labels[:, columns.CURVATURE]))
            + _SURVIVAL_BONUS * (settings.style == "tuned")
            - self._centring[0] * offset * (1 + np.minimum(offset, _FAR_OFFSET) / settings.centre_width)
            - settings.alignment * angle
            - settings.smoothness * (steering[:, 0] - self._steering) ** 2
        )
        self._steering[:] = steering[:, 0]
        self._totals += (len(speed[counted]), *(each[counted].sum() for each in (speed, offset, angle, failed)))
        self.memory[:, :1] = self.history.remember(torch.from_numpy(self.memory[:, :1]), torch.from_numpy(steering))
        self._observe(world.all)
        return reward, speed, failed, timed_out

    def _begin(self, envs: Array) -> None:
        self._episodes.begin(envs)
        self.memory[envs], self._steering[envs] = 0, 0
        self._observe(envs)

    def _observe(self, envs: Array) -> None:
        world, rows = self.world, slice(None) if len(envs) == self.num_envs else envs
        sensed = (np.column_stack([world.robots[name][rows] for name in _SENSES[each]]) for each in self.history.senses)
        given = (self.memory[rows], self.sensor(world, envs), *(each.astype(np.float32) for each in sensed))
        features, memory = self.history(*map(torch.from_numpy, given))
        size = self.history.feature_size
        self.memory[rows], self.observations[rows, :size] = memory.numpy(), features.numpy()
        if self.settings.privileged:
            truth = world.labels[rows][:, STATE_COLUMNS] / STATE_SCALES
            dynamics = (world.sampler.values[rows][:, self._dynamics] - self._nominal) / self._spread
            self.observations[rows, size:] = np.concatenate([truth, dynamics], axis=1)
