"""How a two-wheeled robot is steered, and where that takes it."""

import math

from anylane.common.compiled import device

HALF_WHEEL_DISTANCE = 0.08  # m, nominally; also the steering that each 1/m of curvature takes


def steering_to_duties[Numbers](steering: Numbers) -> tuple[Numbers, Numbers]:
    """Equation 4.6 of Béres (2021): left and right duty, as fast as the turn allows. For arrays and tensors too."""
    mean = 1 / (1 + abs(steering))  # type: ignore[arg-type]
    return mean * (1 + steering), mean * (1 - steering)  # type: ignore[operator]


def duties_to_steering(left: float, right: float) -> float:
    """The inverse, for any duties: the steering that turns on the same circle."""
    return (left - right) / max(left + right, 1e-3)


@device
def along_arc(heading: float, speed: float, turn_rate: float, dt: float) -> tuple[float, float]:
    """The exact change of (x, z). Heading 0 is +x, and it grows turning left, towards -z."""
    half_turn = turn_rate * dt / 2
    chord = speed * dt * (math.sin(half_turn) / half_turn if abs(half_turn) > 1e-9 else 1.0)
    return chord * math.cos(heading + half_turn), -chord * math.sin(heading + half_turn)
