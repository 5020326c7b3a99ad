"""For lane following: true labels, as they are or with errors like a trained network's.

Errors that a wrong idea of the camera causes last an episode, and move all the estimates together. The rest drift.
"""

import math
from collections.abc import Mapping

import numpy as np

from anylane.common.compiled import Array, kernel
from anylane.control.sensors.base import StandIn
from anylane.control.sight import Sight
from anylane.randomization.streams import random_normal, random_uniform, stream
from anylane.worlds.wheeled.columns import ANGLE, FIRST_POINT, LOOKAHEAD, OFFSET
from anylane.worlds.wheeled.estimate import COLUMNS, LABELS, SCALES, Labels
from anylane.worlds.wheeled.world import WheeledWorld

# Deviations by source: sideways shift (m), turn (rad), misjudged distance (share), then each estimate alone (its unit)
_LASTING = np.array([0.005, 0.012, 0.11, 0, 0, 0, 0, 0, 0, 0])
_DRIFTING = np.array([0.008, 0.015, 0.06, 0.012, 0.12, 0.004, 0.003, 0.004, 0.01, 0.025])
_DRIFT_DISTANCE = 0.07  # m driven until an error is mostly a new one
_TURN_CENTRE = 0.2  # m ahead of the axle, where the camera sees the lane best
SOURCES, SIZE = len(_LASTING), len(LABELS["lookahead"])

_LEVEL, _BIAS, _DRIFT = stream("sensor level"), stream("sensor bias"), stream("sensor drift")


class IdealSensor:
    def __init__(self, labels: Labels) -> None:
        self.sight, self._columns, self._scales = Sight.of(labels), COLUMNS[LABELS[labels]], SCALES[LABELS[labels]]
        self.arrays: Mapping[str, Array] = {}

    def __call__(self, world: WheeledWorld, envs: Array) -> Array:
        return world.seen.take(envs, axis=0)[:, self._columns] / self._scales


class SimulatedSensor(StandIn):
    sight, error_shape = Sight.of("lookahead"), (2, SOURCES)

    def _sense(self, world: WheeledWorld, envs: Array) -> None:
        _sense(envs, world.keys, world.steps, world.robots, world.seen, self._strength, self._errors, self._seen)


@kernel
def _sense(
    envs: Array, keys: Array, steps: Array, robots: Array, seen: Array, strength: float, errors: Array, out: Array
) -> None:
    """Advance `errors` (lasting and drifting, by source) and write estimates in units of `SCALES`."""
    for env in envs:
        key, labels, lasting, drifting = keys[env], seen[env], errors[env, 0], errors[env, 1]
        level = strength * (0.4 + 1.2 * random_uniform(key, _LEVEL, 0))
        kept = 0.0 if steps[env] == 0 else math.exp(-abs(robots[env].speed) * robots[env].dt / _DRIFT_DISTANCE - 0.05)
        fresh = level * math.sqrt(12 * (1 - kept * kept))
        for source in range(SOURCES):
            if steps[env] == 0:
                lasting[source] = level * _LASTING[source] * random_normal(key, _BIAS, 2 * source)
            kick = random_uniform(key, _DRIFT, steps[env] * SOURCES + source) - 0.5
            drifting[source] = kept * drifting[source] + fresh * _DRIFTING[source] * kick
        shift, turn, stretch = lasting[0] + drifting[0], lasting[1] + drifting[1], lasting[2] + drifting[2]
        out[env, 0] = labels[OFFSET] + shift - turn * _TURN_CENTRE
        out[env, 1] = labels[ANGLE] * (1 + stretch) + turn
        nearer, nearer_right = 0.0, -labels[OFFSET]
        for point in range(len(LOOKAHEAD)):
            forward, right = labels[FIRST_POINT + 2 * point], labels[FIRST_POINT + 2 * point + 1]
            # A camera that makes things look nearer puts a point further along the lane in this one's place.
            slope = (right - nearer_right) / (LOOKAHEAD[point] - nearer)
            out[env, 2 + point] = right + stretch * LOOKAHEAD[point] * slope - shift - turn * (forward - _TURN_CENTRE)
            nearer, nearer_right = LOOKAHEAD[point], right
        for index in range(SIZE):
            out[env, index] = (out[env, index] + drifting[3 + index]) / SCALES[index]
