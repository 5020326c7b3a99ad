"""A stand-in for the Racing world's perception that needs no rendering: true labels, with errors like a network's."""

import math
from collections.abc import Mapping

import numpy as np

from anylane.common.compiled import Array, kernel
from anylane.control.sight import Sight
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.base import World
from anylane.worlds.racing.columns import FIRST_POINT, LABELS, LOOKAHEAD
from anylane.worlds.racing.estimate import COLUMNS, MEANS, ON_GROUND, SCALES
from anylane.worlds.racing.world import RacingWorld

# Deviations. The instruments' are from their bars' whole pixels, and so are new on each step.
_ERRORS = np.zeros(LABELS)
_ERRORS[:FIRST_POINT] = (0.25, 0.03, 1.0, 0, 0.03, 0.003, 1.0, 1.0)
_ERRORS[FIRST_POINT:] = np.repeat(0.2 + 0.4 * (np.array(LOOKAHEAD) / LOOKAHEAD[-1]) ** 2, 2)
_KEPT = 0.5  # of an error on the ground, from one decision to the next
_OPENING = 4.0  # times as much more on the first frame, whose view is far away

_LEVEL, _DRIFT = stream("sensor level"), stream("sensor drift")


class RaceSensor:
    """At the strength 0 it is ideal."""

    sight = Sight(len(COLUMNS), is_racing=True)

    def __init__(self, count: int, strength: float) -> None:
        self.arrays: Mapping[str, Array] = {"errors": np.zeros((count, len(COLUMNS)))}
        self._strength, self._seen = strength, np.zeros((count, len(COLUMNS)), np.float32)

    def __call__(self, world: World, envs: Array) -> Array:
        assert isinstance(world, RacingWorld)
        _sense(
            envs, world.keys, world.steps, world.cars, world.labels, self._strength, self.arrays["errors"], self._seen
        )
        return self._seen[envs]


@kernel
def _sense(
    envs: Array, keys: Array, steps: Array, cars: Array, labels: Array, strength: float, errors: Array, out: Array
) -> None:
    for env in envs:
        far = max(1 - cars[env].time, 0.0)
        level = (0.4 + 1.2 * random_uniform(keys[env], _LEVEL, 0)) * (1 + _OPENING * far * far)
        for index in range(len(COLUMNS)):
            column, kept = COLUMNS[index], _KEPT if steps[env] and index < ON_GROUND else 0.0
            kick = random_uniform(keys[env], _DRIFT, steps[env] * len(COLUMNS) + index) - 0.5
            errors[env, index] = kept * errors[env, index] + math.sqrt(12 * (1 - kept * kept)) * kick
            error = strength * (level if index < ON_GROUND else 1.0) * _ERRORS[column] * errors[env, index]
            out[env, index] = (labels[env, column] + error - MEANS[column]) / SCALES[column]
