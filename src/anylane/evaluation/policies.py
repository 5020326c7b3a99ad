"""Driver files and plain callables behind one interface, which drives some environments of a batch."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.driver.file import DriverFile
from anylane.worlds.base import check_actions
from anylane.worlds.drive import steering_to_duties

Driving: TypeAlias = str | os.PathLike[str] | DriverFile | Callable[[Array], Any]


class Policy(Protocol):
    most_envs: int

    def begin(self, env: int) -> None:
        """A new episode starts in this environment."""

    def act(self, env: int, observation: Array, truth: Mapping[str, Array]) -> Mapping[str, Array]:
        """`action`, as left and right duty, and `lane` if there is an estimate of it."""


class FilePolicy:
    most_envs = 64

    def __init__(self, driver: DriverFile) -> None:
        if driver.world != "duckie":
            raise UserError(f"{driver.path} drives in the {driver.world} world, not in Duckietown")
        self.driver = driver
        self._memories: dict[int, Array] = {}

    def begin(self, env: int) -> None:
        self._memories[env] = self.driver.new_memory()

    def act(self, env: int, observation: Array, truth: Mapping[str, Array]) -> Mapping[str, Array]:
        outputs = self.driver.run(observation, self._memories[env], truth["dt"][env], truth["wheel_speeds"][env])
        self._memories[env] = outputs["next_memory"]
        return outputs


class CallablePolicy:
    """A function from an observation to steering or to two duties. Its `reset` method, if any, starts each episode."""

    most_envs = 1  # it may keep state of its own

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function = function

    def begin(self, env: int) -> None:
        if hasattr(self._function, "reset"):
            self._function.reset()

    def act(self, env: int, observation: Array, truth: Mapping[str, Array]) -> Mapping[str, Array]:
        action = self._function(observation)
        if isinstance(action, tuple) and len(action) == 2 and action[1] is None:
            action = action[0]  # from Stable-Baselines3's `predict`
        if np.size(np.array(action, object)) == 2:
            return {"action": check_actions([action], 1, 2)[0]}
        return {"action": np.concatenate(steering_to_duties(check_actions([action], 1, 1)[0]))}


def make_policy(driver: Driving, observation: str = "randomized") -> Policy:
    if isinstance(driver, str | os.PathLike):
        driver = DriverFile(driver)
    if isinstance(driver, DriverFile):
        if observation.strip().lower() == "state":
            raise UserError("a driver file needs frames, not the state")
        return FilePolicy(driver)
    if not callable(driver):
        raise UserError(f"a driver is a run folder, a driver file or a function, not {driver!r:.60}")
    return CallablePolicy(driver)
