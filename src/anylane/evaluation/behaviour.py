"""How a driver behaves, as in section 5.1.2 of Béres (2021): what it does over time, and how it answers each input."""

from collections.abc import Mapping
from contextlib import closing
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from anylane.common.compiled import Array
from anylane.driver.file import DriverFile
from anylane.evaluation.courses import Course, held_out_keys
from anylane.evaluation.policies import FilePolicy
from anylane.evaluation.rollout import drive
from anylane.worlds.lane.track import SEGMENTS, write_labels
from anylane.worlds.wheeled.columns import LABELS
from anylane.worlds.wheeled.drive import HALF_WHEEL_DISTANCE, duties_to_steering

_EPISODES, _STEPS = 6, 300
# Each value's reference and the ends of its probe
_PROBED = {
    "offset": (0, -0.15, 0.15),
    "angle": (0, -0.8, 0.8),
    "curvature": (0, -8, 8),
    "turn_rate": (0, -4, 4),
    "speed": (0.6, 0, 0.7),
}


class Behaviour(NamedTuple):
    times: Array
    traces: dict[str, Array]
    """Of the first episode."""
    steerings: Array
    """Of all the episodes."""
    probes: dict[str, tuple[Array, Array]]
    """Values, and the steering that each gets. A camera driver has none."""


def study_behaviour(file: DriverFile, course: Course, seed: int) -> Behaviour:
    shots: list[tuple[float, ...]] = []

    def watch(env: int, _: Array, outputs: Mapping[str, Array], truth: Mapping[str, Array]) -> None:
        shots.append((env, truth["dt"][env], truth["curvature"][env], duties_to_steering(*outputs["action"].tolist())))

    with closing(course.open(_EPISODES, file.frame_size or (120, 160), _STEPS)) as world:
        driven = list(drive(world, FilePolicy(file), held_out_keys(seed, _EPISODES), watch))
    offset, angle, speed, reward = np.reshape(next(each.rows for each in driven if not each.number), (-1, 4)).T
    table = np.array(shots)
    _, dt, curvature, steering = table[table[:, 0] == 0][: len(offset)].T
    traces = {"curvature_per_m": curvature, "offset_cm": 100 * offset, "angle_deg": np.degrees(angle)}
    traces |= {"steering": steering, "speed_m_s": speed, "reward_m_s": reward}
    return Behaviour(dt.cumsum(), traces, table[:, -1], probe(file) if file.input == "state" else {})


def probe(file: DriverFile) -> dict[str, tuple[Array, Array]]:
    """The first answer of an episode, which no order of asking can change. The lane ahead is one arc."""

    def answer(**changes: float) -> float:
        robot = SimpleNamespace(along=0, **{name: usual for name, (usual, *_) in _PROBED.items()} | changes)
        write_labels(robot, np.tile([robot.curvature, 1], (SEGMENTS, 1)), state := np.zeros(LABELS, np.float32))
        sweep = robot.turn_rate * HALF_WHEEL_DISTANCE
        outputs = file.run(state, file.new_memory(), 1 / file.rate, (robot.speed - sweep, robot.speed + sweep))
        return duties_to_steering(*outputs["action"].tolist())

    values = {name: np.linspace(low, high, 41) for name, (_, low, high) in _PROBED.items()}
    return {name: (each, np.array([answer(**{name: value}) for value in each])) for name, each in values.items()}
