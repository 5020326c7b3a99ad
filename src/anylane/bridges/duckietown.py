"""The official Duckietown simulator as a world.

It moves the robot and draws the frames. Starts, labels and the lane limit are our own world's on the same map, so that
an episode's key means the same start in both, and intersections have a route.
"""

import importlib.util
import math
import os
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import UserError
from anylane.common.processes import Child
from anylane.randomization.settings import Layers, Randomization
from anylane.worlds.duckie import motion
from anylane.worlds.duckie.map_files import INSTALL_OFFICIAL, find_map
from anylane.worlds.duckie.world import DuckieWorld

THESIS_MAPS = ("4way", "loop_empty", "udem1", "zigzag_dists")
_APPLIED_BY_US = ("start_offset", "start_angle", "speed_scale")
NOT_INSTALLED = f"needs the official simulator, which is not installed; {INSTALL_OFFICIAL}"


def is_installed() -> bool:
    return importlib.util.find_spec("gym_duckietown") is not None


def applied_by_us(wanted: Randomization) -> dict[str, Any]:
    """The ranges that were set by name. Only a few can be."""
    ours = {name: distribution.written() for name, distribution in wanted.changes().items()}
    if others := [name for name in ours if name not in _APPLIED_BY_US] + ["strength"] * (wanted.strength != 1):
        raise UserError(
            f"the official simulator has its own ranges, so {', '.join(others)} cannot be set; "
            f"it takes none, visual, dynamics or all, and {', '.join(_APPLIED_BY_US)}"
        )
    return ours


class OfficialDuckieWorld(DuckieWorld):
    """One map, and one simulator process for each environment."""

    def __init__(
        self, num_envs: int = 1, *, map: str | os.PathLike[str], randomization: Layers = "none", **options: Any
    ) -> None:
        if not is_installed():
            raise UserError(f"this {NOT_INSTALLED}")
        wanted = Randomization(self.parameters).overlay(randomization)
        super().__init__(num_envs, map=map, randomization=applied_by_us(wanted), **options)
        self._pictures = np.zeros((num_envs, *self.size, 3), np.uint8)
        self._children = [Child("anylane.bridges.duckietown_process") for _ in range(num_envs)]
        settings = (str(find_map(map).resolve()), self.size, "visual" in wanted.groups, "dynamics" in wanted.groups)
        try:
            self._call(self.all, "open", [settings] * num_envs)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while self._children:
            self._children.pop().close()

    def _begin(self, envs: Array) -> None:
        super()._begin(envs)
        starts = [(int(self.keys[env]) % 2**31, *self.robots[["x", "z", "heading"]][env].item()) for env in envs]
        self._pictures[envs] = self._call(envs, "reset", starts)

    def _move(self, envs: Array, duties: Array) -> None:
        replies = self._call(envs, "step", (duties * self.sampler.records["speed_scale"][:, None])[envs].tolist())
        for env, (picture, x, z, heading, _) in zip(envs, replies, strict=True):
            robot, self._pictures[env] = self.robots[env], picture
            turn = math.remainder(heading - robot["heading"], math.tau)
            midway = robot["heading"] + turn / 2
            ahead = (x - robot["x"]) * math.cos(midway) - (z - robot["z"]) * math.sin(midway)
            robot["speed"], robot["turn_rate"] = ahead / robot["dt"], turn / robot["dt"]
            sweep = robot["turn_rate"] * self.sampler.records["wheel_distance"][env] / 2
            robot["left_speed"], robot["right_speed"] = robot["speed"] - sweep, robot["speed"] + sweep
            robot["x"], robot["z"], robot["heading"] = x, z, robot["heading"] + turn
            robot["time"] += robot["dt"]
        motion.referee_batch(envs, self.robots, self.labels, *self.atlas.arrays)
        self.seen[envs] = self.labels[envs]
        for env, (*_, is_invalid) in zip(envs, replies, strict=True):
            if is_invalid and self.robots["ending"][env] == motion.RUNNING:
                self.robots["ending"][env] = motion.COLLISION  # with a mesh that is larger than our model of it

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int], top: int) -> Array:
        if rendering == "top_down":
            return super()._draw(envs, rendering, size, top)
        if rendering != "randomized" or size != self.size:
            raise UserError("the official simulator gives only its camera's frames, at the size it was made with")
        return self._pictures[envs, top:]

    def _call(self, envs: Array, method: str, arguments: Sequence[Sequence[Any]]) -> list[Any]:
        """All the simulators work at once."""
        children, replies = [self._children[env] for env in envs], []
        try:
            for child, each in zip(children, arguments, strict=True):
                pickle.dump((method, each), child.input)
                child.input.flush()
            for child in children:
                replies.append(pickle.load(child.output))
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise child.failure("the official simulator") from None
        return replies
