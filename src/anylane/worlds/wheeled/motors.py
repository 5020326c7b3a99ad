"""From duties to the robot's speed and turn rate: delay, lag, friction and slip."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, inlined
from anylane.randomization.streams import random_uniform, stream

# The fields that every world's robot has for this
WHEELS = [
    *((name, np.float64) for name in ("left_speed", "right_speed", "speed", "turn_rate", "time", "dt")),
    # How much of each logged integral had reached its motor by the last step, under which delay, and from which row
    *((name, np.float64) for name in ("left_arrived", "right_arrived", "left_delay", "right_delay")),
    *((name, np.int64) for name in ("left_row", "right_row", "newest")),
]
# The first columns of a robot's log. Duties are running integrals, whose differences average any span of time.
_TIME, _LEFT, _RIGHT, LOG_COLUMNS = range(4)
LOG_ROWS = 128  # hold the longest delay at the shortest sample time
_WRAP = LOG_ROWS - 1

_SPEED_LAG_SHARE = 0.78487  # in the official model speed settles faster than turn rate, by this ratio
_SLIP = stream("slip")


@inlined
def beyond_dead_band(duty: float, dead_band: float) -> float:
    return math.copysign(max(abs(duty) - dead_band, 0.0) / (1 - dead_band), duty)


@inlined
def row_before(log: Array, newest: int, time: float, row: int) -> int:
    """The latest row of a ring buffer that is not after `time`, found from a `row` near it."""
    while row != newest and log[(row + 1) & _WRAP, _TIME] <= time:
        row = (row + 1) & _WRAP
    while log[row, _TIME] > time and (row - 1) & _WRAP != newest:
        row = (row - 1) & _WRAP
    return row


@inlined
def value_at(log: Array, newest: int, time: float, row: int, column: int) -> float:
    """Interpolated from the row before `time`, so that delays need not be multiples of the sample time."""
    if row == newest:
        return log[row, column]
    later = (row + 1) & _WRAP
    share = (time - log[row, _TIME]) / (log[later, _TIME] - log[row, _TIME])
    return log[row, column] + share * (log[later, column] - log[row, column])


@inlined
def _settled_shares(dt: float, turn_lag: float) -> tuple[float, float]:
    """Of an error that the wheels share, and of one between them. If equal, the motors would be independent."""
    rate = -dt / turn_lag
    return 1 - math.exp(rate * (1 / _SPEED_LAG_SHARE)), 1 - math.exp(rate)


@inlined
def _right_motor(p: Record) -> tuple[float, float, float]:
    if p.symmetric_motors >= 0.5:
        return p.motor_speed, p.motor_delay, p.motor_time_constant
    return p.right_motor_speed, p.right_motor_delay, p.right_motor_time_constant


@inlined
def _target_speeds(p: Record, left_duty: float, right_duty: float) -> tuple[float, float]:
    left = beyond_dead_band(left_duty * p.speed_scale, p.dead_band) * (1 - p.trim) * p.motor_speed
    right = beyond_dead_band(right_duty * p.speed_scale, p.dead_band) * (1 + p.trim) * _right_motor(p)[0]
    return left, right


@inlined
def _set_velocity(robot: Record, p: Record, left: float, right: float) -> None:
    robot.speed = (left + right) / 2
    robot.turn_rate = (right - left) / p.wheel_distance * p.turning_strength


@inlined
def _let_arrive(robot: Record, log: Array, time: float) -> None:
    left_time, right_time = time - robot.left_delay, time - robot.right_delay
    robot.left_row = row_before(log, robot.newest, left_time, robot.left_row)
    robot.right_row = row_before(log, robot.newest, right_time, robot.right_row)
    robot.left_arrived = value_at(log, robot.newest, left_time, robot.left_row, _LEFT)
    robot.right_arrived = value_at(log, robot.newest, right_time, robot.right_row, _RIGHT)


@inlined
def _delayed_duties(robot: Record, p: Record, log: Array) -> tuple[float, float]:
    """Their means over one sample time, a delay ago."""
    if robot.left_delay != p.motor_delay or robot.right_delay != _right_motor(p)[1]:
        robot.left_delay, robot.right_delay = p.motor_delay, _right_motor(p)[1]
        _let_arrive(robot, log, robot.time - robot.dt)
    left, right = robot.left_arrived, robot.right_arrived
    _let_arrive(robot, log, robot.time)
    return (robot.left_arrived - left) / robot.dt, (robot.right_arrived - right) / robot.dt


@inlined
def start(robot: Record, p: Record, log: Array) -> None:
    """Settled at the initial duty. The log's first two rows are a second of that, longer than any delay."""
    robot.time, robot.dt, robot.newest = 0.0, p.sample_time, 1
    robot.left_speed, robot.right_speed = _target_speeds(p, p.initial_duty, p.initial_duty)
    _set_velocity(robot, p, robot.left_speed, robot.right_speed)
    robot.left_row, robot.right_row, robot.left_delay = 0, 0, -1.0  # no delay yet
    for row in range(2):
        log[row, _TIME] = row - 1.0
        log[row, _LEFT] = log[row, _RIGHT] = (row - 1.0) * p.initial_duty


@inlined
def run(robot: Record, p: Record, log: Array, key: int, step: int, left_duty: float, right_duty: float) -> None:
    """For one sample time."""
    dt = robot.dt = np.float64(p.sample_time) * p.sample_jitter
    robot.time += dt
    before, robot.newest = robot.newest, (robot.newest + 1) & _WRAP
    log[robot.newest, _TIME] = robot.time
    log[robot.newest, _LEFT] = log[before, _LEFT] + left_duty * dt
    log[robot.newest, _RIGHT] = log[before, _RIGHT] + right_duty * dt

    left, right = _target_speeds(p, *_delayed_duties(robot, p, log))
    left_error, right_error = left - robot.left_speed, right - robot.right_speed
    shared, own = (left_error + right_error) / 2, (left_error - right_error) / 2
    shares = _settled_shares(dt, p.motor_time_constant)
    robot.left_speed += shared * shares[0] + own * shares[1]
    if p.symmetric_motors < 0.5:
        shares = _settled_shares(dt, p.right_motor_time_constant)
    robot.right_speed += shared * shares[0] - own * shares[1]

    left, right = robot.left_speed, robot.right_speed
    if p.wheel_slip > 0:
        left *= 1 - 2 * p.wheel_slip * random_uniform(key, _SLIP, 2 * step)
        right *= 1 - 2 * p.wheel_slip * random_uniform(key, _SLIP, 2 * step + 1)
    _set_velocity(robot, p, left, right)
