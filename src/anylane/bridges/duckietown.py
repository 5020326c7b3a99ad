"""The official Duckietown simulator as a world, and as a camera.

It moves the robot and draws the frames. Starts, labels and the lane limit are our own world's on the same map, so that
an episode's key means the same start in both, and intersections have a route.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from anylane.bridges import BRIDGES
from anylane.bridges.duckietown_process import serve
from anylane.common.compiled import Array
from anylane.common.documents import listed
from anylane.common.errors import UserError
from anylane.common.files import NameOrPath
from anylane.common.resize import area_resize
from anylane.common.workers import Worker, call_all
from anylane.randomization.settings import Layers, Randomization
from anylane.worlds.duckie import motion
from anylane.worlds.duckie.map_files import find_map
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.wheeled import rules

THESIS_MAPS = ("4way", "loop_empty", "udem1", "zigzag_dists")
SMALLEST_SIZE = (120, 160)  # smaller frames are shrunk from this, or dashes would come and go
_APPLIED_BY_US = ("start_offset", "start_angle", "speed_scale", "turning_strength", "camera_latency")


def check_official(wanted: Randomization) -> dict[str, Any]:
    """Refuses what the official simulator cannot do. Returns the few ranges that can be set by name."""
    ours = {name: distribution.written() for name, distribution in wanted.changes().items()}
    if others := [name for name in ours if name not in _APPLIED_BY_US] + ["strength"] * (wanted.strength != 1):
        raise UserError(
            f"the official simulator has its own ranges, so {', '.join(others)} cannot be set; "
            f"it takes none, visual, dynamics or all, and {', '.join(_APPLIED_BY_US)}"
        )
    if ours.get("camera_latency", {}).get("per") == "step":
        raise UserError("the official simulator keeps its camera_latency for an episode, so it cannot be per step")
    BRIDGES["wheeled"].require()
    return ours


def _start(map: NameOrPath, size: tuple[int, int], visual: bool, dynamics: bool) -> Worker:
    """Its first reply says that it has opened."""
    if (path := find_map(map)).is_dir():
        raise UserError(f"{path}: the official simulator cannot read a map in layers")
    worker = Worker("the official simulator")
    worker.send(serve, "open", str(path.resolve()), size, visual, dynamics)
    return worker


def _poses(world: DuckieWorld, envs: Array) -> list[tuple[Any, ...]]:
    """Each after a seed for its scene."""
    return [(int(world.keys[env]) % 2**31, *world.robots[["x", "z", "heading"]][env].item()) for env in envs]


class OfficialDuckieWorld(DuckieWorld):
    """A simulator process for each environment. The maps are dealt to the environments in turn."""

    is_in_arrays = False

    def __init__(
        self,
        num_envs: int = 1,
        *,
        map: NameOrPath | Sequence[NameOrPath],
        randomization: Layers = "none",
        **options: Any,
    ) -> None:
        wanted = Randomization(self.parameters).overlay(randomization)
        maps = listed(map)
        super().__init__(num_envs, map=maps, randomization=check_official(wanted), **options)
        self._views: dict[int, deque[tuple[Array, Array]]] = {}
        """Each environment's pictures and labels, from the one that has reached the driver to the newest."""
        self._rendering = self._observation if self._observation in ("canonical", "segmented") else "randomized"
        groups = ("visual" in wanted.groups and self._rendering == "randomized", "dynamics" in wanted.groups)
        self._workers: list[Worker] = []
        try:
            self._workers.extend(_start(maps[env % len(maps)], self.size, *groups) for env in range(num_envs))
            for worker in self._workers:
                worker.receive()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _begin(self, envs: Array) -> None:
        for env in envs:
            self._begin_in(np.array([env]), self.atlas.towns[[env % len(self.atlas.towns)]])
        for env, picture in zip(envs, self._call(envs, "reset", _poses(self, envs)), strict=True):
            late = round(self.sampler.records["camera_latency"][env] * self.rate)
            self._views[env] = deque([(picture, self.labels[env].copy())], late + 1)

    def _move(self, envs: Array, duties: Array) -> None:
        drawn, mean = self.sampler.records[:, None], duties.mean(axis=1, keepdims=True)
        duties = drawn["speed_scale"] * (duties + (drawn["turning_strength"] - 1) * (duties - mean))
        replies = self._call(envs, "step", duties[envs].tolist())
        for env, (_, x, z, heading, _) in zip(envs, replies, strict=True):
            robot = self.robots[env]
            turn = math.remainder(heading - robot["heading"], math.tau)
            midway = robot["heading"] + turn / 2
            ahead = (x - robot["x"]) * math.cos(midway) - (z - robot["z"]) * math.sin(midway)
            robot["speed"], robot["turn_rate"] = ahead / robot["dt"], turn / robot["dt"]
            sweep = robot["turn_rate"] * self.sampler.records["wheel_distance"][env] / 2
            robot["left_speed"], robot["right_speed"] = robot["speed"] - sweep, robot["speed"] + sweep
            robot["x"], robot["z"], robot["heading"] = x, z, robot["heading"] + turn
            robot["time"] += robot["dt"]
        motion.referee_batch(envs, self.robots, self.labels, *self.atlas.arrays)
        for env, (picture, *_, is_invalid) in zip(envs, replies, strict=True):
            self._views[env].append((picture, self.labels[env].copy()))
            self.seen[env] = self._views[env][0][1]
            if is_invalid and self.robots["ending"][env] == rules.RUNNING:
                self.robots["ending"][env] = rules.COLLISION  # with a mesh that is larger than our model of it

    def _draw_below(self, envs: Array, rendering: str, size: tuple[int, int], top: int) -> Array:
        if rendering == "top_down":
            return super()._draw_below(envs, rendering, size, top)
        if rendering != self._observation or size[0] > self.size[0]:
            raise UserError("the official simulator gives only the frames that it was made for, and no larger")
        return np.stack([area_resize(self._views[env][0][0], size)[top:] for env in envs])

    def _call(self, envs: Array, method: str, arguments: Sequence[Sequence[Any]]) -> list[Any]:
        is_blind = self._observation == "state" and method == "step"
        is_segmented = None if is_blind else self._rendering == "segmented"
        return call_all(
            [self._workers[env] for env in envs], serve, [(method, *each, is_segmented) for each in arguments]
        )


class OfficialCameras:
    """Draws the scenes of one of our worlds. A map has a simulator with visual randomization, and one without."""

    def __init__(self, maps: Sequence[NameOrPath], size: tuple[int, int], randomization: Layers) -> None:
        wanted = Randomization(DuckieWorld.parameters).overlay(randomization)
        check_official(wanted)
        self._maps, self._size, self._is_visual = maps, max(size, SMALLEST_SIZE), "visual" in wanted.groups
        self._workers: dict[tuple[int, bool], Worker] = {}

    def draw(self, world: DuckieWorld, rendering: str) -> list[Array]:
        is_visual = self._is_visual and rendering == "randomized"
        kinds = [(town, is_visual) for town in world.robots["town"].tolist()]
        new = [kind for kind in dict.fromkeys(kinds) if kind not in self._workers]
        for kind in new:
            self._workers[kind] = _start(self._maps[kind[0]], self._size, is_visual, False)
        for kind in new:
            self._workers[kind].receive()
        scenes = [("reset", *pose, rendering == "segmented") for pose in _poses(world, world.all)]
        return call_all([self._workers[kind] for kind in kinds], serve, scenes)

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()
