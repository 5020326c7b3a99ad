"""Any world as a Gymnasium environment, single or natively batched."""

import secrets
from collections.abc import Sequence, Sized
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from anylane.common.compiled import Array
from anylane.common.devices import on_host
from anylane.common.errors import UserError, check_range, match_keys, match_name
from anylane.randomization.streams import episode_keys
from anylane.worlds import find_environment
from anylane.worlds.base import World
from anylane.worlds.spaces import Observations, each_part, one_by_one

RENDER_MODES = ["rgb_array"]


class Episodes:
    """Hands each environment of a world the next episode of its own seed."""

    def __init__(self, world: World, seed: int | None = None) -> None:
        self.world = world
        self.seeds = np.zeros(world.num_envs, np.uint64)
        self.begun = np.zeros(world.num_envs, np.uint64)
        self.seed(secrets.randbits(62) if seed is None else seed)

    def seed(self, seed: int | Sequence[int | None], mask: Array | None = None) -> None:
        """As in Gymnasium, one number gives environment i the seed `seed + i`."""
        seeds = seed if isinstance(seed, Sized) else [seed + env for env in range(self.world.num_envs)]
        if len(seeds) != self.world.num_envs:
            raise UserError(f"expected one seed, or one for each of {self.world.num_envs} environments")
        for env, each in enumerate(seeds):
            if each is not None and (mask is None or mask[env]):
                check_range("a seed", each, 0, 2**64 - 1)
                self.seeds[env], self.begun[env] = each, 0

    def begin(self, envs: Array) -> None:
        self.world.reset(envs, episode_keys(self.seeds[envs], self.begun[envs]))
        self.begun[envs] += np.uint64(1)

    def arrays(self) -> dict[str, Array]:
        return self.world.arrays() | {"seeds": self.seeds, "begun": self.begun}

    def infos(self, envs: Array) -> list[dict[str, Any]]:
        """The true state and the drawn parameters, as one dictionary for each of `envs`."""
        truth, sampler = self.world.truth(), self.world.sampler
        columns = [values.tolist() if values.ndim == 1 else values for values in truth.values()]
        return [
            {name: column[env] for name, column in zip(truth, columns, strict=True)}
            | {"parameters": dict(zip(sampler.names, sampler.values[env].tolist(), strict=True))}
            for env in envs.tolist()
        ]

    def batched_info(self, present: Array) -> dict[str, Any]:
        """The same as arrays, each with the mask that Gymnasium expects beside it."""
        sampler = self.world.sampler
        drawn = _with_masks(dict(zip(sampler.names, sampler.values.copy().T, strict=True)), present)
        return _with_masks({**self.world.truth(), "parameters": drawn}, present)


def _with_masks(info: dict[str, Any], present: Array) -> dict[str, Any]:
    return info | {f"_{name}": present for name in info}


def checked_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else match_name(render_mode, RENDER_MODES, "render_mode")


class WorldEnv(gym.Env[Array, Array]):
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, world: str, render_mode: str | None = None, **options: Any) -> None:
        # `gym.make` adds the time limit as a wrapper, which is how its `max_episode_steps` takes effect.
        self.world = find_environment(world).make(1, episode_steps=2**62, **options)
        self._episodes = Episodes(self.world)
        self.observation_space, self.action_space = self.world.observation_space, self.world.action_space
        self.render_mode = checked_render_mode(render_mode)
        self.metadata = self.metadata | {"render_fps": self.world.rate}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if options:
            raise UserError(f"reset takes no options, not {options}; pass them to gym.make")
        super().reset(seed=seed)
        self._episodes.seed([seed])
        self._episodes.begin(self.world.all)
        return self._observe(), self._episodes.infos(self.world.all)[0]

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        reward, terminated, truncated = self.world.step(self.world.all, [action])
        info = self._episodes.infos(self.world.all)[0]
        return self._observe(), reward.item(), terminated.item(), truncated.item(), info

    def _observe(self) -> Any:
        return each_part(self.world.observe(self.world.all), lambda batch: batch[0])

    def render(self) -> Any:
        return self.world.render(self.world.all, self.world.renderings[0])[0] if self.render_mode else None

    def close(self) -> None:
        self.world.close()


class WorldVectorEnv(VectorEnv[Array, Array, Array]):
    def __init__(
        self,
        world: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        device: str = "cpu",
        **options: Any,
    ) -> None:
        """With the `device` cuda, observations, rewards and the ends of episodes are torch's tensors on the GPU."""
        self.world = find_environment(world).make(num_envs, episode_steps=max_episode_steps, **options)
        if match_name(device, ("cpu", "cuda"), "device") == "cuda":
            self.world.use_gpu(for_steps=True)
        self._episodes = Episodes(self.world)
        self.num_envs, self.render_mode = num_envs, checked_render_mode(render_mode)
        self.single_observation_space, self.single_action_space = self.world.observation_space, self.world.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        modes = {spelling: mode for mode in AutoresetMode for spelling in (mode.name.lower(), mode.value, str(mode))}
        self._mode = modes[match_name(autoreset_mode, modes, "autoreset_mode")]
        self.metadata = {"autoreset_mode": self._mode, "render_modes": RENDER_MODES, "render_fps": self.world.rate}
        self._is_over = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options={"reset_mask": ...}` resets only some environments."""
        super().reset(seed=seed if isinstance(seed, int) else None)
        mask = match_keys(options or {}, ["reset_mask"], "option").get("reset_mask", [True] * self.num_envs)
        mask = np.array(on_host(mask))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise UserError(f"reset_mask must be {self.num_envs} booleans")
        if not mask.all():
            self.world.require_reset()
        if seed is not None:
            self._episodes.seed(seed, mask)
        self._episodes.begin(np.flatnonzero(mask))
        self._is_over[mask] = False
        return self._given(self.world.observe(self.world.all)), self._episodes.batched_info(mask)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        world, was_over, final = self.world, self._is_over, {}
        if self._mode is AutoresetMode.DISABLED and was_over.any():
            raise gym.error.ResetNeeded(f"the episode of environment {was_over.argmax()} is over; reset it first")
        reward, terminated, truncated = world.step(np.flatnonzero(~was_over), on_host(actions))
        if was_over.any():
            self._episodes.begin(np.flatnonzero(was_over))
            reward[was_over], terminated[was_over], truncated[was_over] = 0, False, False
        self._is_over = terminated | truncated
        if self._mode is AutoresetMode.SAME_STEP and self._is_over.any():
            final = self._restart_now()
        outcome = self._given(reward), self._given(terminated), self._given(truncated)
        # In this order, a GPU draws while the CPU gathers the info.
        observations = self._given(world.observe(world.all))
        return observations, *outcome, self._episodes.batched_info(np.ones(self.num_envs, bool)) | final

    def _given(self, values: Observations) -> Any:
        return each_part(values, self.world.gpu.tensor) if self.world.gpu else values

    def _restart_now(self) -> dict[str, Any]:
        is_over, ended = self._is_over, np.flatnonzero(self._is_over)
        observations = np.full(self.num_envs, None, object)
        for env, observation in zip(ended, one_by_one(self._given(self.world.observe(ended))), strict=True):
            observations[env] = observation
        final = _with_masks({"final_obs": observations, "final_info": self._episodes.batched_info(is_over)}, is_over)
        self._episodes.begin(ended)
        self._is_over = np.zeros(self.num_envs, bool)
        return final

    def render(self) -> tuple[Any, ...] | None:
        world = self.world
        return tuple(on_host(world.render(world.all, world.renderings[0]))) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self.world.close()
