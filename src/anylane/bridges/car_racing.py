"""Gymnasium's CarRacing-v3 as a world, and as a camera. Its tracks and cars are copied into ours, for the labels."""

import importlib.util
from typing import Any

import numpy as np

from anylane.bridges import car_racing_process as process
from anylane.common.compiled import Array, Record
from anylane.common.errors import UserError, how_to_install
from anylane.common.resize import area_resize
from anylane.common.workers import Worker
from anylane.randomization.settings import Layers, Randomization
from anylane.worlds.racing import race
from anylane.worlds.racing.parameters import GYMNASIUM, PARAMETERS
from anylane.worlds.racing.track import TOUCHED
from anylane.worlds.racing.world import RacingWorld

NOT_INSTALLED = f"needs Gymnasium's CarRacing, which is not installed; {how_to_install('box2d')}"
_COLOURS = [parameter.name for parameter in PARAMETERS if GYMNASIUM in parameter.schemes]
_BRIGHTEST = 249  # a tile's tint on top of this is the most that pygame takes
_SCENES_ON_TRACK = 16


def is_installed() -> bool:
    return all(map(importlib.util.find_spec, ("Box2D", "pygame")))


def check_official_race(wanted: Randomization) -> Randomization:
    """Refuses what CarRacing-v3 cannot do. Returns the ranges in force, in which `visual` is its own colours."""
    changes = {name: distribution.written() for name, distribution in wanted.changes().items()}
    others = [name for name in changes if name not in _COLOURS] + ["dynamics"] * (wanted.groups == {"dynamics"})
    if others:
        raise UserError(
            f"Gymnasium's CarRacing varies only its colours, so {', '.join(others)} cannot be set; "
            f"it takes none, {GYMNASIUM}, and {', '.join(_COLOURS)}"
        )
    if each_step := [name for name, written in changes.items() if written["per"] == "step"]:
        raise UserError(f"Gymnasium's CarRacing keeps its colours for an episode, so {each_step[0]} cannot be per step")
    if not is_installed():
        raise UserError(f"this {NOT_INSTALLED}")
    scheme = [GYMNASIUM] * ("visual" in wanted.groups)
    return Randomization(PARAMETERS).overlay([*scheme, {"strength": wanted.strength, **changes}])


def _colours(p: Record) -> Array:
    road, grass = ([p[f"{thing}_{part}"] for part in ("red", "green", "blue")] for thing in ("road", "grass"))
    squares = np.add(grass, p["square_contrast"] * (np.arange(3) == int(p["square_channel"] + 0.5)))
    return np.minimum(np.array([road, grass, squares], np.float64), [[_BRIGHTEST], [255], [255]])


def _seed(world: RacingWorld, env: int) -> int:
    return int(world.keys[env])


class OfficialRacingWorld(RacingWorld):
    """A process for each environment."""

    is_in_arrays = False

    def __init__(self, num_envs: int = 1, *, randomization: Layers = "none", **options: Any) -> None:
        wanted = Randomization(self.parameters).overlay(randomization)
        super().__init__(num_envs, randomization=check_official_race(wanted), **options)
        self._frames: dict[int, Array] = {}
        self._workers = [Worker("Gymnasium's CarRacing") for _ in range(num_envs)]

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _begin(self, envs: Array) -> None:
        for env in envs:
            self._workers[env].send(process.reset, _seed(self, env), _colours(self.sampler.records[env]))
        for env in envs:
            points, report = self._workers[env].receive()
            self.lay(env, points)
            self._copy(env, report)
        race.label_batch(envs, self.cars, self.tracks, self.labels)

    def _advance(self, envs: Array, actions: Array) -> Array:
        for env in envs:
            self._workers[env].send(process.step, actions[env])
        for env in envs:
            self._copy(env, self._workers[env].receive())
        race.label_batch(envs, self.cars, self.tracks, self.labels)
        return self.cars["reward"].copy()

    def _copy(self, env: int, report: process.Report) -> None:
        ending = {None: race.RUNNING, True: race.LAP, False: race.OFF_FIELD}[report.lap_finished]
        for name, value in (report.body | {"ending": ending}).items():
            self.cars[name][env] = value
        self.tracks[env, : len(report.touched), TOUCHED], self._frames[env] = report.touched, report.frame

    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array:
        if rendering == "top_down":
            return super()._draw(envs, rendering, size)
        if rendering != "randomized":
            raise UserError(f"Gymnasium's CarRacing has no {rendering} rendering")
        return np.stack([area_resize(self._frames[env], size) for env in envs])


class OfficialRaceCamera:
    """Draws the scenes of one of our worlds, a few on each of its own tracks."""

    def __init__(self) -> None:
        self._worker, self._seeds = Worker("Gymnasium's CarRacing"), list[int]()

    def lay(self, world: RacingWorld) -> None:
        self._seeds = [_seed(world, env) for env in world.all[::_SCENES_ON_TRACK]]
        tracks = [self._call(process.reset, seed)[0] for seed in self._seeds]
        for env in range(world.num_envs):
            world.lay(env, tracks[env // _SCENES_ON_TRACK])

    def draw(self, world: RacingWorld) -> list[Array]:
        frames = []
        for env, (car, drawn) in enumerate(zip(world.cars, world.sampler.records, strict=True)):
            if env % _SCENES_ON_TRACK == 0:
                self._call(process.reset, self._seeds[env // _SCENES_ON_TRACK], _colours(drawn))
            fields = {name: car[name].tolist() for name in race.CAR.names or ()}
            frames.append(self._call(process.draw, fields, world.tracks[env, :, TOUCHED], _colours(drawn)))
        return frames

    def close(self) -> None:
        self._worker.close()

    def _call(self, *call: Any) -> Any:
        self._worker.send(*call)
        return self._worker.receive()
