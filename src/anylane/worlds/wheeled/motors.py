"""From duties to the robot's speed and turn rate: delay, lag, friction and slip."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device
from anylane.randomization.streams import random_uniform, stream

# The fields that every world's robot has for this
WHEELS = [(name, np.float64) for name in ("left_speed", "right_speed", "speed", "turn_rate", "time", "dt")] + [
    ("newest", np.int64)
]
# The first columns of a robot's log. Duties are running integrals, whose differences average any span of time.
_TIME, _LEFT, _RIGHT, LOG_COLUMNS = range(4)
LOG_ROWS = 128  # hold the longest delay at the shortest sample time

_SPEED_LAG_SHARE = 0.78487  # in the official model speed settles faster than turn rate, by this ratio
_SLIP = stream("slip")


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
def row_before(log: Array, newest: int, time: float) -> int:
    """The latest row of a ring buffer that is not after `time`."""
    row = newest
    for _ in range(len(log) - 1):
        if log[row, _TIME] <= time:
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
    share = (time - log[row, _TIME]) / (log[later, _TIME] - log[row, _TIME])
    return log[row, column] + share * (log[later, column] - log[row, column])


@device
def _right_motor(p: Record) -> tuple[float, float, float]:
    if p.symmetric_motors >= 0.5:
        return p.motor_speed, p.motor_delay, p.motor_time_constant
    return p.right_motor_speed, p.right_motor_delay, p.right_motor_time_constant


@device
def _target_speeds(p: Record, left_duty: float, right_duty: float) -> tuple[float, float]:
    left = beyond_dead_band(left_duty * p.speed_scale, p.dead_band) * (1 - p.trim) * p.motor_speed
    right = beyond_dead_band(right_duty * p.speed_scale, p.dead_band) * (1 + p.trim) * _right_motor(p)[0]
    return left, right


@device
def _set_velocity(robot: Record, p: Record, left: float, right: float) -> None:
    robot.speed = (left + right) / 2
    robot.turn_rate = (right - left) / p.wheel_distance * p.turning_strength


@device
def _delayed_duty(robot: Record, log: Array, column: int, delay: float) -> float:
    until = value_at(log, robot.newest, robot.time - delay, column)
    return (until - value_at(log, robot.newest, robot.time - robot.dt - delay, column)) / robot.dt


@device
def start(robot: Record, p: Record, log: Array) -> None:
    """Settled at the initial duty. The log's first two rows are a second of that, longer than any delay."""
    robot.time, robot.dt, robot.newest = 0.0, p.sample_time, 1
    robot.left_speed, robot.right_speed = _target_speeds(p, p.initial_duty, p.initial_duty)
    _set_velocity(robot, p, robot.left_speed, robot.right_speed)
    for row in range(2):
        log[row, _TIME] = row - 1.0
        log[row, _LEFT] = log[row, _RIGHT] = (row - 1.0) * p.initial_duty


@device
def run(robot: Record, p: Record, log: Array, key: int, step: int, left_duty: float, right_duty: float) -> None:
    """For one sample time."""
    dt = robot.dt = np.float64(p.sample_time) * p.sample_jitter
    robot.time += dt
    before, robot.newest = robot.newest, (robot.newest + 1) % LOG_ROWS
    log[robot.newest, _TIME] = robot.time
    log[robot.newest, _LEFT] = log[before, _LEFT] + left_duty * dt
    log[robot.newest, _RIGHT] = log[before, _RIGHT] + right_duty * dt

    _, right_delay, right_lag = _right_motor(p)
    left, right = _target_speeds(
        p, _delayed_duty(robot, log, _LEFT, p.motor_delay), _delayed_duty(robot, log, _RIGHT, right_delay)
    )
    left_error, right_error, left_lag = left - robot.left_speed, right - robot.right_speed, p.motor_time_constant
    robot.left_speed += wheel_speed_change(left_error, right_error, dt, left_lag * _SPEED_LAG_SHARE, left_lag)
    robot.right_speed += wheel_speed_change(right_error, left_error, dt, right_lag * _SPEED_LAG_SHARE, right_lag)

    left_grip = 1 - 2 * p.wheel_slip * random_uniform(key, _SLIP, 2 * step)
    right_grip = 1 - 2 * p.wheel_slip * random_uniform(key, _SLIP, 2 * step + 1)
    _set_velocity(robot, p, robot.left_speed * left_grip, robot.right_speed * right_grip)
