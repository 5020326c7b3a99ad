"""Finds the nearest value of one parameter, on one side of its nominal value, at which a driver fails."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from anylane.common.compiled import Array
from anylane.evaluation.courses import Course, held_out_keys
from anylane.evaluation.policies import Policy
from anylane.evaluation.rollout import Trajectory, drive
from anylane.randomization.settings import Randomization
from anylane.sweeps.ruler import Ruler
from anylane.worlds import find_world

_LANE_STEPS = 300
FAILING_SHARE = 0.9  # of what the same episodes complete without stress
_SCREENING_SHARE, _LIMIT_SHARE = 1 / 6, 1 / 3  # of the episodes
_FINEST_GAP, _GAP_SHARE = 0.1, 0.4  # in headroom; a distant failure needs less precision
_PICTURES, _PICTURE_STEPS = 6, 6


@dataclass(frozen=True)
class Setup:
    """What all the sweeps of a stress test share."""

    course: Course
    episodes: int
    seed: int

    @property
    def base(self) -> Randomization:
        return self.course.ranges

    @property
    def steps(self) -> int:
        """Of an episode. Part of a race would not show whether the lap gets done, nor of a route its rare junction."""
        return _LANE_STEPS if find_world(self.course.world).family == "wheeled" else self.course.episode_steps


@dataclass(frozen=True)
class Point:
    value: float
    episodes: int
    completion_pct: float
    offset_cm: float | None = None
    fails: bool = False


@dataclass(frozen=True)
class Sweep:
    parameter: str
    side: int
    points: list[Point]
    """Outwards from the nominal value."""
    holds_at: float
    fails_at: float | None = None
    headroom: float | None = None
    ending: str | None = None
    """Of the episode that `frames` show the end of."""
    frames: Sequence[Array] = field(default=(), repr=False, compare=False)


class Rig:
    """A driver, a world and the episodes."""

    def __init__(self, policy: Policy, setup: Setup) -> None:
        self.setup, self._policy, self.file = setup, policy, policy.file
        size = (self.file and self.file.frame_size) or setup.course.usual_size(False)  # a file would shrink larger ones
        self._world = setup.course.open(min(setup.episodes, policy.most_envs), size, setup.steps)
        self._keys = held_out_keys(setup.seed, setup.episodes)

    def drive(self, changes: Mapping[str, Any], episodes: slice = slice(None)) -> list[Trajectory]:
        self._world.randomize(self.setup.base.overlay(changes))
        return sorted(drive(self._world, self._policy, self._keys[episodes]), key=lambda each: each.number)

    def last_frames(self, changes: Mapping[str, Any], episode: int) -> tuple[str, list[Array]]:
        """How an episode ends, and what it looked like on the way there."""
        world, shots = self._world, deque[Array](maxlen=_PICTURES * _PICTURE_STEPS)
        world.randomize(self.setup.base.overlay(changes))

        def watch(env: int, *_: object) -> None:
            shots.append(world.render(np.array([env]), world.renderings[0], self.setup.course.usual_size(False))[0])

        (trajectory,) = drive(world, self._policy, self._keys[[episode]], watch)
        return trajectory.ending, list(shots)[::-_PICTURE_STEPS][::-1]


class Search:
    """Climbs a ladder of values on a few episodes each, then halves the gap below the first failure on all of them."""

    def __init__(self, rig: Rig, ruler: Ruler, unstressed: list[float]) -> None:
        """`unstressed` holds the completion of each episode without stress."""
        self._rig, self._ruler, self._unstressed = rig, ruler, unstressed
        self._driven: dict[float, list[Trajectory]] = {}

    def run(self) -> Sweep:
        ruler = self._ruler
        rungs = [ruler.parameter.nominal, *ruler.ladder()]
        first = next((index for index in range(1, len(rungs)) if self._screen(rungs[index], rungs[-1])), None)
        if first is None:
            return Sweep(ruler.parameter.name, ruler.side, self._points(), rungs[-1])
        while first > 1 and self._fails(rungs[first - 1]):  # it passed its few episodes by luck
            first -= 1
        holds, fails = rungs[first - 1 : first + 1]
        while (middle := ruler.between(holds, fails)) not in (holds, fails) and not self._is_narrow(holds, fails):
            holds, fails = (holds, middle) if self._fails(middle) else (middle, fails)
        lost = [usual - each.completion for usual, each in zip(self._unstressed, self._driven[fails], strict=True)]
        ending, frames = self._rig.last_frames(self._changes(fails), int(np.argmax(lost)))
        return Sweep(
            ruler.parameter.name, ruler.side, self._points(), holds, fails, ruler.headroom(fails), ending, frames
        )

    def _is_narrow(self, holds: float, fails: float) -> bool:
        near, far = self._ruler.headroom(holds), self._ruler.headroom(fails)
        return far - near <= max(_FINEST_GAP, _GAP_SHARE * far)

    def _screen(self, value: float, limit: float) -> bool:
        self._drive(value, _LIMIT_SHARE if value == limit else _SCREENING_SHARE)
        pairs = zip(self._driven[value], self._unstressed, strict=False)
        return any(each.completion < usual for each, usual in pairs) and self._fails(value)

    def _fails(self, value: float) -> bool:
        self._drive(value, 1)
        return self._point(value).fails

    def _drive(self, value: float, share: float) -> None:
        driven, wanted = self._driven.setdefault(value, []), max(round(share * len(self._unstressed)), 1)
        if len(driven) < wanted:
            driven += self._rig.drive(self._changes(value), slice(len(driven), wanted))

    def _point(self, value: float) -> Point:
        driven = self._driven[value]
        done, offset = sum(each.completion for each in driven), self._rig.setup.course.measure(driven).get("offset_cm")
        fails = done < FAILING_SHARE * sum(self._unstressed[: len(driven)])
        return Point(value, len(driven), 100 * done / len(driven), offset, fails)

    def _points(self) -> list[Point]:
        return [self._point(value) for value in sorted(self._driven, key=self._ruler.headroom)]

    def _changes(self, value: float) -> dict[str, Any]:
        parameter, pinned = self._ruler.parameter, self._rig.setup.base.overrides
        needs = {name: needed for name, needed in parameter.needs.items() if name not in pinned}
        # Held still, a shake or a flicker would be just another tilt or brightness.
        return needs | {
            parameter.name: sorted((parameter.nominal, value)) if parameter.default.per == "step" else value
        }
