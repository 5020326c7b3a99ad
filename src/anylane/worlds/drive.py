"""The two-wheeled robot: its action mapping, motors and reward. Equations are those of Béres (2021)."""

import math
from typing import TypeVar

from anylane.common.compiled import Array, device

Numbers = TypeVar("Numbers")

LANE_LIMIT = 0.15  # m from the lane's centre at which an episode ends


def steering_to_duties(steering: Numbers) -> tuple[Numbers, Numbers]:
    """Equation 4.6: left and right duty, as fast as the turn allows. For floats, arrays and tensors alike."""
    mean = 1 / (1 + abs(steering))  # type: ignore[arg-type]
    return mean * (1 + steering), mean * (1 - steering)  # type: ignore[operator]


@device
def progress_speed(speed: float, offset: float, angle: float, curvature: float) -> float:
    """Equation 4.7. Its pole lies inside the lane limit in tight turns, hence the floor."""
    return speed * math.cos(angle) / max(1 + curvature * offset, 0.5)


@device
def beyond_dead_band(duty: float, dead_band: float) -> float:
    return math.copysign(max(abs(duty) - dead_band, 0.0) / (1 - dead_band), duty)


@device
def wheel_speed_change(error: float, other_error: float, dt: float, speed_lag: float, turn_lag: float) -> float:
    """One wheel's first-order response to how far it and the other wheel are from their target speeds.

    What the wheels share settles with `speed_lag` and their difference with `turn_lag`. Where the two time constants
    are equal, the motors are independent.
    """
    shared, own = (error + other_error) / 2, (error - other_error) / 2
    return shared * (1 - math.exp(-dt / speed_lag)) + own * (1 - math.exp(-dt / turn_lag))


@device
def along_arc(heading: float, speed: float, turn_rate: float, dt: float) -> tuple[float, float]:
    """The exact change of (x, z). Heading 0 is +x, and it grows turning left, towards -z."""
    half_turn = turn_rate * dt / 2
    chord = speed * dt * (math.sin(half_turn) / half_turn if abs(half_turn) > 1e-9 else 1.0)
    return chord * math.cos(heading + half_turn), -chord * math.sin(heading + half_turn)


@device
def row_before(log: Array, newest: int, time: float) -> int:
    """The latest row of a ring buffer that is not after `time`. Column 0 holds the times."""
    row = newest
    for _ in range(len(log) - 1):
        if log[row, 0] <= time:
            break
        row = row - 1 if row else len(log) - 1
    return row


@device
def value_at(log: Array, newest: int, time: float, column: int) -> float:
    """A logged value, interpolated, so that delays need not be multiples of the sample time."""
    row = row_before(log, newest, time)
    if row == newest:
        return log[row, column]
    later = row + 1 if row + 1 < len(log) else 0
    share = (time - log[row, 0]) / (log[later, 0] - log[row, 0])
    return log[row, column] + share * (log[later, column] - log[row, column])
