"""Driver files and plain callables behind one interface, which drives some environments of a batch."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.driver.file import DriverFile
from anylane.worlds import WORLDS, Family, find_world
from anylane.worlds.racing import columns as racing
from anylane.worlds.spaces import check_actions, check_choices
from anylane.worlds.town import columns as town
from anylane.worlds.wheeled.drive import steering_to_duties

type Driving = str | os.PathLike[str] | DriverFile | Callable[[Array], Any]

_CHOICES: dict[Family, Sequence[Sequence[float]]] = {"racing": racing.CHOICES, "town": town.CHOICES}


class Policy(Protocol):
    most_envs: int
    file: DriverFile | None

    def begin(self, env: int) -> None:
        """A new episode starts in this environment."""

    def act(self, env: int, observation: Array, truth: Mapping[str, Array]) -> Mapping[str, Array]:
        """`action`, as a driver file gives it, and `lane` if there is an estimate of it."""


class FilePolicy:
    most_envs = 64

    def __init__(self, driver: DriverFile) -> None:
        if driver.world not in WORLDS:
            raise UserError(f"{driver.path} drives in the {driver.world} world, which this anylane does not have")
        self.file: DriverFile | None = driver
        self._driver = driver
        self._memories: dict[int, Array] = {}

    def begin(self, env: int) -> None:
        self._memories[env] = self._driver.new_memory()

    def act(self, env: int, observation: Array, truth: Mapping[str, Array]) -> Mapping[str, Array]:
        sensed = {name: truth[name][env] for name in ("dt", "wheel_speeds") if name in truth}
        outputs = self._driver.run(observation, self._memories[env], **sensed)
        self._memories[env] = outputs["next_memory"]
        return outputs


class CallablePolicy:
    """A function from an observation to any action of its world. Its `reset` method, if any, starts each episode."""

    most_envs = 1  # it may keep state of its own
    file: DriverFile | None = None

    def __init__(self, function: Callable[[Array], Any], family: Family) -> None:
        self._function, self._family = function, family

    def begin(self, env: int) -> None:
        if hasattr(self._function, "reset"):
            self._function.reset()

    def act(self, env: int, observation: Array, truth: Mapping[str, Array]) -> Mapping[str, Array]:
        action = self._function(observation)
        if isinstance(action, tuple) and len(action) == 2 and action[1] is None:
            action = action[0]  # from Stable-Baselines3's `predict`
        if action is None:
            raise UserError("the policy returned None in place of an action")
        action = action.tolist() if hasattr(action, "tolist") else action  # also a tensor, with or without gradients
        if isinstance(action, list) and len(action) == 1:  # as from a network that takes a batch
            action = action[0]
        size = np.size(np.array(action, object))
        if choices := _CHOICES.get(self._family):  # the world clips its own
            chosen = choices[check_choices([action], 1, len(choices))[0]] if size == 1 else action
            return {"action": check_actions([chosen], 1, len(choices[0]), math.inf)[0]}
        if size == 2:
            return {"action": check_actions([action], 1, 2)[0]}
        return {"action": np.concatenate(steering_to_duties(check_actions([action], 1, 1)[0]))}


def make_policy(driver: Driving, world: str | None = None) -> Policy:
    """A function drives in `world`, by default one of lane following."""
    if isinstance(driver, str | os.PathLike):
        driver = DriverFile(driver)
    if isinstance(driver, DriverFile):
        return FilePolicy(driver)
    if not callable(driver):
        raise UserError(f"a driver is a run folder, a driver file or a function, not {driver!r:.60}")
    return CallablePolicy(driver, find_world(world or "duckie").family)
