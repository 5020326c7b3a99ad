"""A stand-in for perception: true labels with errors like those of a trained network, and no rendering.

Errors that a wrong idea of the camera causes last an episode, and move all the estimates together. The rest drift.
"""

import math

import numpy as np

from anylane.common.compiled import Array, kernel
from anylane.randomization.streams import random_normal, random_uniform, stream
from anylane.worlds.duckie.estimate import COLUMNS, SCALES, SIZE
from anylane.worlds.duckie.motion import FIRST_POINT

# Sources of error: sideways shift (m), turn (rad), stretch (share), then one for each estimate alone (its own unit)
_LASTING = np.array([0.004, 0.015, 0.08, 0, 0, 0, 0, 0, 0, 0])
_DRIFTING = np.array([0.005, 0.02, 0.08, 0.008, 0.07, 0.004, 0.004, 0.008, 0.02, 0.035])
_DRIFT_DISTANCE = 0.07  # m driven until an error is mostly a new one
_TURN_CENTRE = 0.2  # m ahead of the axle, where the camera sees the lane best
SOURCES = len(_LASTING)

_LEVEL, _BIAS, _DRIFT = stream("sensor level"), stream("sensor bias"), stream("sensor drift")


@kernel
def sense(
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
        for index in range(SIZE):
            value = labels[COLUMNS[index]] + drifting[3 + index]
            if index == 0:
                value += shift - turn * _TURN_CENTRE
            elif index == 1:
                value += turn
            else:
                value += stretch * value - shift - turn * (labels[FIRST_POINT + 2 * (index - 2)] - _TURN_CENTRE)
            out[env, index] = value / SCALES[index]
