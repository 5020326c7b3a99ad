"""What a controller's outputs mean to the world that it drives in."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anylane.control.settings import ControlSettings
from anylane.control.sight import Sight
from anylane.worlds.racing.columns import CHOICES
from anylane.worlds.town import columns as town
from anylane.worlds.wheeled.drive import steering_to_duties

_MOST_STEER, _MOST_BRAKE = CHOICES[1][0], CHOICES[4][2]
_FINE_SHARE = 0.25


class Controls(NamedTuple):
    limit: float
    """Of each output, to either side."""
    levels: list[list[float]]
    """The outputs that a discrete learner chooses from."""
    to_action: Callable[[Tensor], Tensor]
    """Row by row."""

    @property
    def size(self) -> int:
        return len(self.levels[0])


def controls_for(settings: ControlSettings, sight: Sight) -> Controls:
    return _CONTROLS[sight.family](settings)


def _in_town(_: ControlSettings) -> Controls:
    return Controls(1.0, (np.array(town.CHOICES) / town.LIMITS).tolist(), _acceleration_and_steer)


def _in_race(_: ControlSettings) -> Controls:
    levels = [[steer / _MOST_STEER, gas - brake / _MOST_BRAKE] for steer, gas, brake in CHOICES]
    return Controls(1.0, levels, _steer_gas_brake)


def _in_lane(settings: ControlSettings) -> Controls:
    # Past 1, equation 4.6 reverses the inner wheel. A robot that turns weakly needs that in tight curves.
    limit = 2.0 if settings.style == "tuned" else 1.0
    evenly = (2 * level / (settings.levels - 1) - 1 for level in range(settings.levels))
    return Controls(limit, [[limit * each * abs(each)] for each in evenly], _duties)


def _duties(steering: Tensor) -> Tensor:
    return torch.cat(steering_to_duties(steering), dim=1)


def _steer_gas_brake(outputs: Tensor) -> Tensor:
    """From steering and one pedal. Both are finer near zero: at speed a little steering or braking is a lot."""
    steering, pedal = outputs.chunk(2, dim=1)
    steer = _MOST_STEER * steering * (_FINE_SHARE + (1 - _FINE_SHARE) * steering.abs())
    return torch.cat([steer, pedal.relu(), _MOST_BRAKE * (-pedal).relu().square()], dim=1)


def _acceleration_and_steer(outputs: Tensor) -> Tensor:
    """The root makes the pedal about linear in what the car does."""
    pedal, steering = outputs.chunk(2, dim=1)
    return torch.cat([town.LIMITS[0] * (pedal.relu().sqrt() - (-pedal).relu()), town.LIMITS[1] * steering], dim=1)


_CONTROLS = {"wheeled": _in_lane, "racing": _in_race, "town": _in_town}
