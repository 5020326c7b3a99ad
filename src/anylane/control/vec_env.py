"""Worlds behind Stable-Baselines3's own vector interface, which does not accept Gymnasium's."""

from typing import Any

import numpy as np
from gymnasium import Space, Wrapper
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.worlds import find_environment
from anylane.worlds.base import World
from anylane.worlds.environments import Episodes, checked_render_mode
from anylane.worlds.spaces import each_part


class BatchVecEnv(VecEnv):
    """The parts of the interface that assume separate environment objects, answered for one native batch."""

    world: World
    render_mode: str | None = None

    def __init__(self, num_envs: int, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(num_envs, observation_space, action_space)
        self._actions: Array = np.zeros(0)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def close(self) -> None:
        self.world.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError("the environments are one batch; pass options to anylane.make_sb3")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("the environments are one batch, and have no methods of their own")

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Episodes' returns and lengths are in the infos, where a `Monitor` would put them."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


class WorldVecEnv(BatchVecEnv):
    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        self._episodes, self.world, self.render_mode = episodes, episodes.world, render_mode
        super().__init__(self.world.num_envs, self.world.observation_space, self.world.action_space)
        self.metadata["render_fps"] = self.world.rate  # type: ignore[assignment]
        self._returns = np.zeros(self.num_envs)

    def reset(self) -> Array:
        if any(self._options):
            raise UserError("reset takes no options; pass them to anylane.make_sb3")
        if self._seeds[0] is not None:
            self._episodes.seed(self._seeds)
        self._reset_seeds()
        self._episodes.begin(self.world.all)
        self._returns[:] = 0
        self.reset_infos = self._episodes.infos(self.world.all)
        return self.world.observe(self.world.all)

    def step_wait(self) -> VecEnvStepReturn:
        world = self.world
        reward, terminated, truncated = world.step(world.all, self._actions)
        observations, infos, done = world.observe(world.all), self._episodes.infos(world.all), terminated | truncated
        self._returns += reward
        for info, timed_out in zip(infos, truncated.tolist(), strict=True):
            info["TimeLimit.truncated"] = timed_out
        if len(ended := np.flatnonzero(done)):
            for env in ended:
                infos[env]["terminal_observation"] = each_part(observations, lambda batch, env=env: batch[env].copy())  # type: ignore[misc]
                infos[env]["episode"] = {"r": self._returns[env].item(), "l": world.steps[env].item()}
            self._episodes.begin(ended)
            self._returns[ended], fresh = 0, world.observe(ended)
            pairs = zip(observations.values(), fresh.values(), strict=True) if isinstance(fresh, dict) else None
            for batch, rows in pairs or [(observations, fresh)]:
                batch[ended] = rows
            for index, info in zip(ended.tolist(), self._episodes.infos(ended), strict=True):
                self.reset_infos[index] = info
        return observations, reward.astype(np.float32), done, infos

    def get_images(self) -> list[Array | None]:
        return list(self.world.render(self.world.all, self.world.renderings[0]))


def make_sb3(
    world: str = "anylane/Duckie-v0",
    num_envs: int = 1,
    *,
    seed: int | None = None,
    max_episode_steps: int | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> VecEnv:
    """A native batch for Stable-Baselines3. `options` are those of `gym.make`."""
    batch = find_environment(world).make(num_envs, episode_steps=max_episode_steps, **options)
    return WorldVecEnv(Episodes(batch, seed), checked_render_mode(render_mode))
