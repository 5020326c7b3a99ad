"""The ego car: a bicycle with the size, steering and acceleration of CARLA's Lincoln MKZ."""

import math
from typing import Any

import numpy as np

from anylane.common.compiled import Record, inlined
from anylane.worlds.town.columns import USUAL

HALF_LENGTH, HALF_WIDTH, HEIGHT = 2.451, 1.064, 1.51
_WHEELBASE, _TO_REAR_AXLE, _FULL_LOCK = 2.871, 1.42, math.radians(70)
_GRIP, _FULL_BRAKE = 9.81, 10.0  # m/s²
_SUBSTEPS, _KEPT_ACTIONS = 4, 32

BODY = [
    *((name, np.float64) for name in ("x", "y", "heading", "east_speed", "north_speed", "speed", "turn_rate")),
    # Both are positive to the left. `steer` is that of the last action.
    *((name, np.float64) for name in ("wheel_angle", "steer")),
    ("controls", np.float64, (_KEPT_ACTIONS, 3)),
]


def pursuing_steer(forward: Any, right: Any) -> Any:
    """Pure pursuit of a point, from the rear axle. For arrays and for tensors."""
    return -5.2 * right / ((forward + 1.4) ** 2 + right**2)


@inlined
def stand(car: Record, x: float, y: float, heading: float) -> None:
    car.x, car.y, car.heading = x, y, heading
    car.east_speed = car.north_speed = car.speed = car.turn_rate = car.wheel_angle = car.steer = 0.0


@inlined
def command(car: Record, p: Record, step: int, acceleration: float, steer: float) -> None:
    """Turn an action into throttle, brake and steer, as gym-carla does."""
    acceleration, car.steer = acceleration * p.discrete_acc / USUAL[0], steer * p.discrete_steer / USUAL[1]
    row = step % _KEPT_ACTIONS
    car.controls[row, 0], car.controls[row, 1] = _share(acceleration / 3), _share(-acceleration / 8)
    car.controls[row, 2] = car.steer


@inlined
def in_force(car: Record, p: Record, time: float, dt: float) -> tuple[float, float, float]:
    """Throttle, brake and steer, at a time that counts in steps. Step 1 begins at time 1."""
    step = math.floor(time - p.action_delay / dt)
    if step < 1:
        return 0.0, 0.0, 0.0
    row = int(step) % _KEPT_ACTIONS
    return car.controls[row, 0], car.controls[row, 1], car.controls[row, 2]


@inlined
def roll(car: Record, p: Record, step: int, dt: float) -> None:
    tick, grip = dt / _SUBSTEPS, _GRIP * p.grip
    settled, course = 1 - math.exp(-tick / p.steering_lag), car.heading
    for part in range(_SUBSTEPS):
        throttle, brake, steer = in_force(car, p, step + (part + 0.5) / _SUBSTEPS, dt)
        push = min(max(_acceleration(throttle, brake, car.speed, p.power) / p.mass, -grip), grip)
        speed = max(car.speed + push * tick, 0.0)
        mean_speed, car.speed = (car.speed + speed) / 2, speed
        car.wheel_angle += settled * (steer * _FULL_LOCK * p.steering_ratio * _lock_share(speed) - car.wheel_angle)
        most = min(grip / max(speed * speed, 1e-6), 0.5)
        bend = min(max(math.tan(car.wheel_angle) / _WHEELBASE, -most), most)
        slip = math.atan(_TO_REAR_AXLE * bend)
        car.turn_rate = mean_speed * math.cos(slip) * bend
        course = car.heading + slip + car.turn_rate * tick / 2
        car.x, car.y = car.x + mean_speed * tick * math.cos(course), car.y + mean_speed * tick * math.sin(course)
        car.heading += car.turn_rate * tick
    car.east_speed, car.north_speed = car.speed * math.cos(course), car.speed * math.sin(course)


@inlined
def _acceleration(throttle: float, brake: float, speed: float, power: float) -> float:
    """Fitted to published measurements in CARLA. Those lack coasting, for which this is a guess."""
    return power * (7.6 * throttle**2.4 - 0.17 * throttle**4 * speed) - 0.09 * speed - _FULL_BRAKE * brake


@inlined
def _lock_share(speed: float) -> float:
    """1, 0.9, 0.8 and 0.7 at 0, 20, 60 and 120 km/h."""
    km_h = 3.6 * speed
    return max(max(1 - km_h / 200, 0.95 - km_h / 400), max(0.9 - km_h / 600, 0.7))


@inlined
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
