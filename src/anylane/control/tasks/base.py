"""What every task does."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from anylane.common.compiled import Array
from anylane.control.controller import Controller
from anylane.control.controls import controls_for
from anylane.control.history import make_history
from anylane.control.sensors.base import Sensor
from anylane.control.settings import ControlSettings
from anylane.control.vec_env import BatchVecEnv
from anylane.worlds.base import World
from anylane.worlds.environments import Episodes

_STAGGER_STEPS = 16  # between the ends of first episodes, so that most steps begin none


class Step(NamedTuple):
    reward: Array
    gain: Array
    """What the step achieved, whatever it is paid: a distance, or a score."""
    failed: Array
    timed_out: Array


class Trial(NamedTuple):
    """Totals of an episode in each environment. Only the gain counts the step that fails, as a score does."""

    steps: Array
    reward: Array
    gain: Array


class Task(BatchVecEnv):
    """An observation is the controller's features, and then for a privileged critic the true state and dynamics."""

    truth_size: int

    def __init__(self, settings: ControlSettings, world: World, sensor: Sensor, seed: int) -> None:
        count, self.controls = world.num_envs, controls_for(settings, sensor.sight)
        self.world, self.sensor, self.history = world, sensor, make_history(settings, sensor.sight)
        self.settings, self._episodes = settings, Episodes(world, seed)
        dynamics = {column: each for column, each in enumerate(world.parameters) if each.group == "dynamics"}
        self._dynamics, self._nominal = list(dynamics), world.sampler.nominal[list(dynamics)]
        self._spread = np.array([parameter.default.spread for parameter in dynamics.values()], np.float32)
        # So that returns are of the order of 1, which a critic learns fastest
        self.reward_scale = 2 * (1 - settings.discount) if settings.style == "tuned" else 1

        size = self.history.feature_size + settings.privileged * (self.truth_size + len(dynamics))
        self._levels, limit = np.array(self.controls.levels, np.float32), self.controls.limit
        outputs = spaces.Box(-limit, limit, (self.controls.size,))
        actions = spaces.Discrete(len(self._levels)) if settings.is_discrete else outputs
        super().__init__(count, spaces.Box(-np.inf, np.inf, (size,), np.float32), actions)
        self.observations = np.zeros((count, size), np.uint8 if sensor.sight.is_bytes else np.float32)
        self.memory = np.zeros((count, self.history.memory_size), np.float32)
        self._no_info: dict[str, Any] = {}
        stretch = _STAGGER_STEPS * settings.repeat
        self._first_lengths = stretch * (1 + world.all * (world.episode_steps // stretch) // count)

    def arrays(self) -> dict[str, Array]:
        own = {"observations": self.observations, "memory": self.memory}
        return {**self._episodes.arrays(), **self.sensor.arrays, **own}

    def reset(self) -> Array:
        self._begin(self.world.all)
        return self.observations.copy()

    def step_wait(self) -> VecEnvStepReturn:
        outputs = self._levels[self._actions] if self.settings.is_discrete else self._actions
        reward, _, failed, timed_out = self._step(outputs, slice(None))
        if self.settings.staggered:
            timed_out = timed_out | ~failed & (self._episodes.begun == 1) & (self.world.steps >= self._first_lengths)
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
        state, totals = controller.new_state(self.num_envs), np.zeros((3, self.num_envs))
        is_running = np.ones(self.num_envs, bool)
        while is_running.any():
            features = torch.from_numpy(self.observations[:, : self.history.feature_size]).float()
            outputs, *state = controller.steer(features, *state)
            step = self._step(outputs.clamp(-controller.limit, controller.limit).numpy(), is_running)
            survived = is_running & ~step.failed
            totals += np.array([survived, survived * step.reward, is_running * step.gain])
            is_running = survived & ~step.timed_out
        return Trial(*totals)

    def imprudence(self, observations: torch.Tensor, outputs: torch.Tensor) -> torch.Tensor:
        """A loss on each row of a controller's outputs, by the truth in privileged observations."""
        raise NotImplementedError

    @abstractmethod
    def end_round(self, share: float) -> dict[str, float]:
        """Figures for the curves, after a round that was this share of the training."""

    @abstractmethod
    def test_figures(self, trial: Trial) -> dict[str, float]: ...

    @abstractmethod
    def _advance(self, outputs: Array, actions: Array, counted: Array | slice) -> Step:
        """`actions` are the world's form of `outputs`. Only `counted` environments go into the figures."""

    @abstractmethod
    def _truth(self, rows: Array | slice) -> Array:
        """`truth_size` numbers of about the size 1."""

    def _sensed(self, rows: Array | slice) -> list[Array]:
        """For each of the history's senses."""
        return []

    def _step(self, outputs: Array, counted: Array | slice) -> Step:
        given, latest = torch.from_numpy(outputs), slice(self.controls.size)
        step = self._advance(outputs, self.controls.to_action(given).numpy(), counted)
        self.memory[:, latest] = self.history.remember(torch.from_numpy(self.memory[:, latest]), given)
        self._observe(self.world.all)
        return step

    def _begin(self, envs: Array) -> None:
        self._episodes.begin(envs)
        self.memory[envs] = 0
        self._observe(envs)

    def _observe(self, envs: Array) -> None:
        world, rows = self.world, slice(None) if len(envs) == self.num_envs else envs
        given = (self.memory[rows], self.sensor(world, envs), *self._sensed(rows))
        features, memory = self.history(*map(torch.from_numpy, given))
        size = self.history.feature_size
        self.memory[rows], self.observations[rows, :size] = memory.numpy(), features.numpy()
        if self.settings.privileged:
            dynamics = (world.sampler.values[rows][:, self._dynamics] - self._nominal) / self._spread
            self.observations[rows, size:] = np.concatenate([self._truth(rows), dynamics], axis=1)
