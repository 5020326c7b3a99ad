"""Gymnasium's CarRacing-v3 as a world, and as a camera. Its tracks and cars are copied into ours, for the labels."""

from typing import Any

import numpy as np

from anylane.bridges import BRIDGES
from anylane.bridges import car_racing_process as process
from anylane.common.compiled import Array, Record
from anylane.common.errors import UserError
from anylane.common.resize import area_resize
from anylane.common.workers import Worker, call_all
from anylane.randomization.settings import Layers, Randomization
from anylane.worlds.racing import race
from anylane.worlds.racing.parameters import GYMNASIUM, PARAMETERS
from anylane.worlds.racing.track import TOUCHED
from anylane.worlds.racing.world import RacingWorld

_COLOURS = [parameter.name for parameter in PARAMETERS if GYMNASIUM in parameter.schemes]
_BRIGHTEST = 249  # a tile's tint on top of this is the most that pygame takes
_SCENES_ON_TRACK = 16


def check_official(wanted: Randomization) -> Randomization:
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
    BRIDGES["racing"].require()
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
        super().__init__(num_envs, randomization=check_official(wanted), **options)
        self._frames: dict[int, Array] = {}
        self._workers = [Worker("Gymnasium's CarRacing") for _ in range(num_envs)]

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _begin(self, envs: Array) -> None:
        starts = [(_seed(self, env), _colours(self.sampler.records[env])) for env in envs]
        for env, (points, report) in zip(
            envs, call_all([self._workers[env] for env in envs], process.reset, starts), strict=True
        ):
            self.lay(env, points)
            self._copy(env, report)
        race.label_batch(envs, self.cars, self.tracks, self.labels)

    def _advance(self, envs: Array, actions: Array) -> Array:
        reports = call_all([self._workers[env] for env in envs], process.step, actions[envs, None])
        for env, report in zip(envs, reports, strict=True):
            self._copy(env, report)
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
        tracks = [self._worker.call(process.reset, seed)[0] for seed in self._seeds]
        for env in range(world.num_envs):
            world.lay(env, tracks[env // _SCENES_ON_TRACK])

    def draw(self, world: RacingWorld) -> list[Array]:
        frames = []
        for env, (car, drawn) in enumerate(zip(world.cars, world.sampler.records, strict=True)):
            if env % _SCENES_ON_TRACK == 0:
                self._worker.call(process.reset, self._seeds[env // _SCENES_ON_TRACK], _colours(drawn))
            fields = {name: car[name].tolist() for name in race.CAR.names or ()}
            frames.append(self._worker.call(process.draw, fields, world.tracks[env, :, TOUCHED], _colours(drawn)))
        return frames

    def close(self) -> None:
        self._worker.close()
