"""The car: one rigid body on four tyres, where CarRacing-v3 has five bodies and their joints."""

import math

import numpy as np

from anylane.common.compiled import Record, device, inlined

RATE = 50
DT = 1 / RATE
# Right and forward of the car's origin: front left, front right, rear left, rear right
WHEELS = ((-1.1, 1.6), (1.1, 1.6), (-1.1, -1.64), (1.1, -1.64))
WHEEL_RADIUS, HALF_TREAD = 0.54, 0.28

BODY = [
    # Of its origin, but the velocity of its centre of mass. The wheel angle is positive to the left.
    *((name, np.float64) for name in ("x", "y", "heading", "east_speed", "north_speed", "turn_rate")),
    *((name, np.float64) for name in ("wheel_angle", "gas")),
    ("spins", np.float64, 4),
    ("on_road", np.int64),  # a bit for each wheel
]

_MASS, _INERTIA, _CENTRE = 7.302, 19.17, -0.080
_WHEEL_INERTIA, _POWER, _GAS_RISE = 1.6, 40_000.0, 0.1
_BRAKING, _LOCKING = 15.0, 0.9
_STIFFNESS, _GRIP = 82.0, 400.0
_TOP_SPEED = 100.0
# Box2D stops a joint only once it is past its limit, and leaves it there within two degrees.
_STOP, _OVERSHOOT = 0.4, math.radians(2)


@device
def stand(car: Record, pose: tuple[float, float, float], speed: float) -> None:
    car.x, car.y, car.heading = pose
    car.east_speed, car.north_speed = -speed * math.sin(car.heading), speed * math.cos(car.heading)
    car.turn_rate = car.wheel_angle = car.gas = 0.0
    for wheel in range(4):
        car.spins[wheel] = speed / WHEEL_RADIUS


@inlined
def own_velocity(car: Record, cos: float, sin: float) -> tuple[float, float]:
    """Forward and to the right, given the heading's cosine and sine."""
    return car.north_speed * cos - car.east_speed * sin, car.east_speed * cos + car.north_speed * sin


@inlined
def _driven_spin(spin: float, p: Record, gas: float, brake: float) -> float:
    spin += DT * _POWER * p.power * gas / (_WHEEL_INERTIA * (abs(spin) + 5))
    return 0.0 if brake >= _LOCKING else math.copysign(max(abs(spin) - _BRAKING * p.braking * brake, 0.0), spin)


@device
def accelerate(car: Record, p: Record, gas: float, brake: float) -> None:
    car.gas = min(gas, car.gas + _GAS_RISE)
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    forward, right = own_velocity(car, cos, sin)
    steer_cos, steer_sin = math.cos(car.wheel_angle), math.sin(car.wheel_angle)
    push_forward = push_right = torque = 0.0
    for wheel in range(4):
        aside, ahead = WHEELS[wheel][0], WHEELS[wheel][1] - _CENTRE
        own_cos, own_sin = (steer_cos, steer_sin) if wheel < 2 else (1.0, 0.0)
        hub_forward, hub_right = forward + car.turn_rate * aside, right - car.turn_rate * ahead
        spin = _driven_spin(car.spins[wheel], p, 0.0 if wheel < 2 else car.gas, brake)
        along = _STIFFNESS * (spin * WHEEL_RADIUS - (hub_forward * own_cos - hub_right * own_sin))
        across = -_STIFFNESS * (hub_right * own_cos + hub_forward * own_sin)
        most = _GRIP * p.grip * (1.0 if car.on_road >> wheel & 1 else p.grass_grip)
        share = most / max(math.sqrt(along * along + across * across), most)
        along, across = share * along, share * across
        car.spins[wheel] = spin - DT * along * WHEEL_RADIUS / _WHEEL_INERTIA
        force_forward, force_right = along * own_cos + across * own_sin, across * own_cos - along * own_sin
        push_forward, push_right = push_forward + force_forward, push_right + force_right
        torque += aside * force_forward - ahead * force_right
    car.east_speed += DT * (push_right * cos - push_forward * sin) / (_MASS * p.mass)
    car.north_speed += DT * (push_right * sin + push_forward * cos) / (_MASS * p.mass)
    car.turn_rate += DT * torque / (_INERTIA * p.mass)


@device
def roll(car: Record, p: Record, steer: float) -> None:
    """Move for a step, and turn the front wheels."""
    share = _TOP_SPEED / max(math.hypot(car.east_speed, car.north_speed), _TOP_SPEED)
    car.east_speed, car.north_speed = share * car.east_speed, share * car.north_speed
    heading, car.heading = car.heading, car.heading + DT * car.turn_rate
    car.x += DT * car.east_speed + _CENTRE * (math.sin(car.heading) - math.sin(heading))
    car.y += DT * car.north_speed - _CENTRE * (math.cos(car.heading) - math.cos(heading))

    most = DT * p.steering_rate
    turn = min(max(-(p.steering_gain * steer + p.steering_bias) - car.wheel_angle, -most), most)
    if abs(car.wheel_angle) >= _STOP and turn * car.wheel_angle > 0:
        car.wheel_angle = math.copysign(min(abs(car.wheel_angle), _STOP + _OVERSHOOT), car.wheel_angle)
    else:
        car.wheel_angle += turn
