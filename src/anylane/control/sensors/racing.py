"""For the Racing world: true labels, with errors like a network's."""

import math

import numpy as np

from anylane.common.compiled import Array, kernel
from anylane.control.sensors.base import StandIn
from anylane.control.sight import Sight
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.racing.car import WHEEL_RADIUS
from anylane.worlds.racing.columns import FIRST_POINT, FRONT_SPIN, LABELS, LOOKAHEAD, REAR_SPIN, SLIP, SPEED
from anylane.worlds.racing.estimate import COLUMNS, MEANS, ON_GROUND, SCALES
from anylane.worlds.racing.render.strip import SPEED_BAR, SPIN_BAR
from anylane.worlds.racing.world import RacingWorld

# Deviations, and the steps in which the instruments' bars move
_ERRORS, _STEPS = np.zeros((2, LABELS))
_ERRORS[:FIRST_POINT] = (0.25, 0.03, 0.5, 0, 0.02, 0.003, 0.5, 0.5)
_STEPS[[SPEED, FRONT_SPIN, REAR_SPIN]] = 1 / SPEED_BAR, WHEEL_RADIUS / SPIN_BAR, WHEEL_RADIUS / SPIN_BAR
_ERRORS[FIRST_POINT:] = np.repeat(0.2 + 0.4 * (np.array(LOOKAHEAD) / LOOKAHEAD[-1]) ** 2, 2)
_KEPT = 0.5  # of an error on the ground, from one decision to the next
_LASTING = 1.0  # deviations at most, of the errors that an episode's colours cause
_OPENING = 4.0  # times as much more on the first frame, whose view is far away

_LEVEL, _DRIFT = stream("sensor level"), stream("sensor drift")


class RaceSensor(StandIn):
    sight, error_shape = Sight(len(COLUMNS), family="racing"), (len(COLUMNS),)

    def _sense(self, world: RacingWorld, envs: Array) -> None:
        _sense(envs, world.keys, world.steps, world.cars, world.labels, self._strength, self._errors, self._seen)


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
            lasting = _LASTING * (2 * random_uniform(keys[env], _LEVEL, 1 + index % 2) - 1)  # forward, and sideways
            error = strength * _ERRORS[column] * (errors[env, index] * (level if index < ON_GROUND else 1) + lasting)
            shown = labels[env, column]
            if strength > 0 and _STEPS[column] > 0:
                shown = math.hypot(shown, labels[env, SLIP]) if column == SPEED else shown
                shown = _STEPS[column] * (math.ceil(shown / _STEPS[column] - 1e-3) - 0.5)
            out[env, index] = (shown + error - MEANS[column]) / SCALES[column]
