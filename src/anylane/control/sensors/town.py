"""For the Town world: the truth, with errors like the encoder's."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, inlined, kernel
from anylane.control.sensors.base import StandIn
from anylane.control.sight import Sight
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.town.actors import seen_from
from anylane.worlds.town.columns import FIRST_POINT, STATE, STATIONS
from anylane.worlds.town.estimate import MEANS, POINTS, SCALES, SIZE, closeness, from_station, shows_slant, slant
from anylane.worlds.town.settings import BEHIND, VIEW_RANGE
from anylane.worlds.town.world import TownWorld

_ERRORS = np.repeat(0.04 + 0.007 * np.array(STATIONS), 2)  # deviations in m
_KEPT, _PIXEL = 0.5, 0.5  # of an error, from one decision to the next; m
_SLANT_ERROR = 0.4  # from the least to the most
_NOTHING, _DRIFT, _SLANT = 1e4, stream("sensor drift"), stream("sensor slant")


class TownSensor(StandIn):
    sight, error_shape = Sight(SIZE, family="town"), (POINTS,)

    def _sense(self, world: TownWorld, envs: Array) -> None:
        truth = world.keys, world.steps, world.cars, world.boxes, world.labels
        _sense(envs, *truth, self._strength, self._errors, self._seen)


@inlined
def _measure(ego: Record, box: Record, seen: Array) -> None:
    """By the centres of the pixels that a box covers. `seen` holds the stations in m, and then squared distances."""
    (middle, aside), cos, sin = (
        seen_from(ego, box.x, box.y),
        box.cos * ego.cos + box.sin * ego.sin,
        box.cos * ego.sin - box.sin * ego.cos,
    )
    reach = (
        box.half_length * abs(cos) + box.half_width * abs(sin),
        box.half_length * abs(sin) + box.half_width * abs(cos),
    )
    rows = (
        math.ceil(max(middle - reach[0], -BEHIND) / _PIXEL - 0.5),
        math.ceil(min(middle + reach[0], VIEW_RANGE - BEHIND) / _PIXEL - 0.5),
    )
    columns = (
        math.ceil(max(aside - reach[1], -VIEW_RANGE / 2) / _PIXEL - 0.5),
        math.ceil(min(aside + reach[1], VIEW_RANGE / 2) / _PIXEL - 0.5),
    )
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            forward, right = (row + 0.5) * _PIXEL, (column + 0.5) * _PIXEL
            along, across = (
                (forward - middle) * cos + (right - aside) * sin,
                (right - aside) * cos - (forward - middle) * sin,
            )
            if abs(along) < box.half_length and abs(across) < box.half_width:
                _meet(forward, right, cos, sin, seen)


@inlined
def _meet(forward: float, right: float, cos: float, sin: float, seen: Array) -> None:
    axis = (cos * cos - sin * sin, 2 * cos * sin) if shows_slant(forward, right) else (0.0, 0.0)
    for at in range(0, POINTS, 2):
        before, after = max(at - 2, 0), min(at + 2, POINTS - 2)
        way = seen[after] - seen[before], seen[after + 1] - seen[before + 1]
        is_right, square = from_station(forward - seen[at], right - seen[at + 1], way[0], way[1])
        if square < seen[POINTS + at + is_right]:
            seen[POINTS + at + is_right] = square
            seen[2 * POINTS + at + is_right], seen[3 * POINTS + at + is_right] = slant(axis[0], axis[1], way[0], way[1])


@kernel
def _sense(
    envs: Array, keys: Array, steps: Array, cars: Array, boxes: Array, labels: Array, strength: float, errors: Array,
    out: Array,
) -> None:  # fmt: skip
    for env in envs:
        seen, ego, kept = out[env], boxes[env, 0, 0], _KEPT if steps[env] else 0.0
        for index in range(POINTS):
            kick = random_uniform(keys[env], _DRIFT, steps[env] * POINTS + index) - 0.5
            errors[env, index] = kept * errors[env, index] + math.sqrt(12 * (1 - kept * kept)) * kick
            seen[index] = labels[env, FIRST_POINT + index] + strength * _ERRORS[index] * errors[env, index]
            seen[POINTS + index], seen[2 * POINTS + index], seen[3 * POINTS + index] = _NOTHING, 0, 0
        for other in range(1, cars[env].vehicles):
            box = boxes[env, 0, other]
            if abs(box.x - ego.x) < VIEW_RANGE and abs(box.y - ego.y) < VIEW_RANGE:
                _measure(ego, box, seen)
        for index in range(POINTS):
            seen[index] = (seen[index] - MEANS[FIRST_POINT + index]) / SCALES[FIRST_POINT + index]
            seen[POINTS + index] = near = closeness(math.sqrt(seen[POINTS + index]))
            for place in (2 * POINTS + index, 3 * POINTS + index):
                kick = random_uniform(keys[env], _SLANT, steps[env] * SIZE + place) - 0.5
                seen[place] = (near + 1) * (seen[place] + strength * _SLANT_ERROR * kick)
        for index in range(STATE):
            seen[SIZE - STATE + index] = (labels[env, index] - MEANS[index]) / SCALES[index]
