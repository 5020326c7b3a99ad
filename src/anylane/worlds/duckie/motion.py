"""Placing and moving robots, labelling their poses and ending their episodes."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, kernel
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds import drive
from anylane.worlds.duckie.atlas import STRAIGHT
from anylane.worlds.duckie.columns import ANGLE, CURVATURE, FIRST_POINT, LABELS, LOOKAHEAD, OFFSET, SPEED, TURN_RATE
from anylane.worlds.duckie.lanes import follow, locate, point_on_route

ENDINGS = ("running", "off_lane", "off_road", "collision", "stalled")
RUNNING, OFF_LANE, OFF_ROAD, COLLISION, STALLED = range(len(ENDINGS))

ROBOT = np.dtype(
    [(name, np.float64) for name in ("x", "z", "heading", "left_speed", "right_speed", "speed", "turn_rate")]
    + [(name, np.float64) for name in ("time", "dt", "progress_speed", "unbanked_progress", "banked_at")]
    # The pose in the latest frame, which lags the robot's when frames are late or dropped
    + [(name, np.float64) for name in ("view_x", "view_z", "view_heading", "view_turn_rate")]
    + [(name, np.int64) for name in ("town", "lane", "ending", "newest")]
)

# Columns of a robot's log. Duties are logged as running integrals, whose differences average any span of time.
_TIME, _LEFT, _RIGHT, _X, _Z, _HEADING, _LANE = range(7)
LOG_SHAPE = (128, 7)  # holds the longest delay at the shortest sample time

_SPEED_LAG_SHARE = 0.78487  # in the official model speed settles faster than turn rate, by this ratio
_STALL_DISTANCE, _STALL_TIME = 0.05, 5.0
# The official footprint, as (forward, right) of the axle
_PROBES = ((-0.024, 0.0), (-0.024, 0.075), (-0.024, -0.075), (0.066, 0.0))
_BOX_CENTRE, _HALF_LENGTH, _HALF_WIDTH = -0.048, 0.09, 0.075
_ROUTE, _SLIP, _DROPS = stream("route"), stream("slip"), stream("drops")


@device
def write_labels(lanes: Array, lane: int, x: float, z: float, heading: float, robot: Record, labels: Array) -> None:
    along, labels[OFFSET], labels[ANGLE], labels[CURVATURE] = locate(lanes[lane], x, z, heading)
    labels[SPEED], labels[TURN_RATE] = robot.speed, robot.turn_rate
    cos, sin = math.cos(heading), math.sin(heading)
    for index in range(len(LOOKAHEAD)):
        point_x, point_z, _, _ = point_on_route(lanes, lane, along + LOOKAHEAD[index])
        labels[FIRST_POINT + 2 * index] = (point_x - x) * cos - (point_z - z) * sin
        labels[FIRST_POINT + 2 * index + 1] = (point_x - x) * sin + (point_z - z) * cos


@device
def is_on_road(robot: Record, town: Record, cells: Array) -> bool:
    cos, sin = math.cos(robot.heading), math.sin(robot.heading)
    for forward, right in _PROBES:
        i = (robot.x + forward * cos + right * sin) / town.tile_size
        j = (robot.z - forward * sin + right * cos) / town.tile_size
        if not (0 <= i < town.columns and 0 <= j < town.rows):
            return False
        if cells[town.first_cell + (int(j) + 1) * (town.columns + 2) + int(i) + 1] // 4 < STRAIGHT:
            return False
    return True


@device
def collides(robot: Record, town: Record, things: Array) -> bool:
    """Whether the robot's box overlaps an object's, by the separating axis test."""
    cos, sin = math.cos(robot.heading), math.sin(robot.heading)
    for index in range(town.first_thing, town.first_thing + town.things):
        thing = things[index]
        east, south = thing.x - robot.x - _BOX_CENTRE * cos, thing.z - robot.z + _BOX_CENTRE * sin
        if east * east + south * south > (thing.radius + _HALF_LENGTH + _HALF_WIDTH) ** 2 or not thing.solid:
            continue
        along, across = abs(cos * thing.cos + sin * thing.sin), abs(sin * thing.cos - cos * thing.sin)
        length, width = thing.half_length, thing.half_width
        if (
            abs(east * cos - south * sin) < _HALF_LENGTH + length * along + width * across
            and abs(east * sin + south * cos) < _HALF_WIDTH + length * across + width * along
            and abs(east * thing.cos - south * thing.sin) < length + _HALF_LENGTH * along + _HALF_WIDTH * across
            and abs(east * thing.sin + south * thing.cos) < width + _HALF_LENGTH * across + _HALF_WIDTH * along
        ):
            return True
    return False


@device
def _right_motor(p: Record) -> tuple[float, float, float]:
    if p.symmetric_motors >= 0.5:
        return p.motor_speed, p.motor_delay, p.motor_time_constant
    return p.right_motor_speed, p.right_motor_delay, p.right_motor_time_constant


@device
def _target_speeds(p: Record, left_duty: float, right_duty: float) -> tuple[float, float]:
    left = drive.beyond_dead_band(left_duty * p.speed_scale, p.dead_band) * (1 - p.trim) * p.motor_speed
    right = drive.beyond_dead_band(right_duty * p.speed_scale, p.dead_band) * (1 + p.trim) * _right_motor(p)[0]
    return left, right


@device
def _set_velocity(robot: Record, p: Record, left: float, right: float) -> None:
    robot.speed = (left + right) / 2
    robot.turn_rate = (right - left) / p.wheel_distance * p.turning_strength


@device
def _log_pose(robot: Record, row: Array) -> None:
    row[_X], row[_Z], row[_HEADING], row[_LANE] = robot.x, robot.z, robot.heading, robot.lane


@device
def pose_beside(lanes: Array, lane: int, share: float, offset: float, angle: float) -> tuple[float, float, float]:
    x, z, tangent_x, tangent_z = point_on_route(lanes, lane, share * lanes[lane].length)
    heading = math.atan2(-tangent_z, tangent_x)
    return x + offset * math.sin(heading), z + offset * math.cos(heading), heading - angle


@device
def place(robot: Record, p: Record, log: Array, lanes: Array, lane: int, pose: tuple[float, float, float]) -> None:
    """Begin an episode at `pose`, on or beside `lane`, with the motors settled at their initial duty."""
    robot.x, robot.z, robot.heading = pose
    robot.view_x, robot.view_z, robot.view_heading = pose
    robot.town, robot.lane, robot.ending = lanes[lane].town, follow(lanes, lane, robot.x, robot.z), RUNNING
    robot.time = robot.progress_speed = robot.unbanked_progress = robot.banked_at = 0.0
    robot.dt = p.sample_time
    robot.left_speed, robot.right_speed = _target_speeds(p, p.initial_duty, p.initial_duty)
    _set_velocity(robot, p, robot.left_speed, robot.right_speed)
    robot.view_turn_rate, robot.newest = robot.turn_rate, 1
    for row in range(2):  # a second of history, longer than any delay
        log[row, _TIME] = row - 1.0
        log[row, _LEFT] = log[row, _RIGHT] = (row - 1.0) * p.initial_duty
        _log_pose(robot, log[row])


@device
def _delayed_duty(robot: Record, log: Array, column: int, delay: float) -> float:
    until = drive.value_at(log, robot.newest, robot.time - delay, column)
    return (until - drive.value_at(log, robot.newest, robot.time - robot.dt - delay, column)) / robot.dt


@device
def move(robot: Record, p: Record, log: Array, key: int, step: int, left_duty: float, right_duty: float) -> None:
    dt = robot.dt = np.float64(p.sample_time) * p.sample_jitter
    robot.time += dt
    before, robot.newest = robot.newest, (robot.newest + 1) % len(log)
    log[robot.newest, _TIME] = robot.time
    log[robot.newest, _LEFT] = log[before, _LEFT] + left_duty * dt
    log[robot.newest, _RIGHT] = log[before, _RIGHT] + right_duty * dt

    _, right_delay, right_lag = _right_motor(p)
    left, right = _target_speeds(
        p, _delayed_duty(robot, log, _LEFT, p.motor_delay), _delayed_duty(robot, log, _RIGHT, right_delay)
    )
    left_error, right_error, left_lag = left - robot.left_speed, right - robot.right_speed, p.motor_time_constant
    robot.left_speed += drive.wheel_speed_change(left_error, right_error, dt, left_lag * _SPEED_LAG_SHARE, left_lag)
    robot.right_speed += drive.wheel_speed_change(right_error, left_error, dt, right_lag * _SPEED_LAG_SHARE, right_lag)

    left_grip = 1 - 2 * p.wheel_slip * random_uniform(key, _SLIP, 2 * step)
    right_grip = 1 - 2 * p.wheel_slip * random_uniform(key, _SLIP, 2 * step + 1)
    _set_velocity(robot, p, robot.left_speed * left_grip, robot.right_speed * right_grip)
    east, south = drive.along_arc(robot.heading, robot.speed, robot.turn_rate, dt)
    robot.x, robot.z, robot.heading = robot.x + east, robot.z + south, robot.heading + robot.turn_rate * dt


@device
def referee(robot: Record, labels: Array, towns: Array, cells: Array, lanes: Array, things: Array) -> None:
    """After a move: follow the route, label the pose, measure progress and decide whether the episode is over."""
    robot.lane = follow(lanes, robot.lane, robot.x, robot.z)
    write_labels(lanes, robot.lane, robot.x, robot.z, robot.heading, robot, labels)
    robot.progress_speed = drive.progress_speed(robot.speed, labels[OFFSET], labels[ANGLE], labels[CURVATURE])
    robot.unbanked_progress += robot.progress_speed * robot.dt
    if robot.unbanked_progress >= _STALL_DISTANCE:
        robot.unbanked_progress, robot.banked_at = 0.0, robot.time

    if robot.ending != RUNNING:
        return
    if collides(robot, towns[robot.town], things):
        robot.ending = COLLISION
    elif not is_on_road(robot, towns[robot.town], cells):
        robot.ending = OFF_ROAD
    elif abs(labels[OFFSET]) > drive.LANE_LIMIT:
        robot.ending = OFF_LANE
    elif robot.time - robot.banked_at > _STALL_TIME:
        robot.ending = STALLED


@device
def take_frame(robot: Record, p: Record, log: Array, lanes: Array, labels: Array, seen: Array) -> None:
    """Move the view to where the robot was one camera latency ago, and label that as `seen`."""
    robot.view_turn_rate = robot.turn_rate
    if p.camera_latency == 0:
        robot.view_x, robot.view_z, robot.view_heading = robot.x, robot.z, robot.heading
        for column in range(LABELS):
            seen[column] = labels[column]
        return
    time = robot.time - p.camera_latency
    robot.view_x = drive.value_at(log, robot.newest, time, _X)
    robot.view_z = drive.value_at(log, robot.newest, time, _Z)
    robot.view_heading = drive.value_at(log, robot.newest, time, _HEADING)
    lane = follow(lanes, int(log[drive.row_before(log, robot.newest, time), _LANE]), robot.view_x, robot.view_z)
    write_labels(lanes, lane, robot.view_x, robot.view_z, robot.view_heading, robot, seen)


@kernel
def choose_starts(envs: Array, keys: Array, towns: Array, starts: Array, lane: Array, share: Array) -> None:
    for index, env in enumerate(envs):
        town = towns[int(random_uniform(keys[env], _ROUTE, 0) * len(towns))]
        lane[index] = starts[town.first_start + int(random_uniform(keys[env], _ROUTE, 1) * town.starts)]
        # Far enough from the tile's ends that the robot's box reaches nothing on the next one
        share[index] = 0.25 + 0.6 * random_uniform(keys[env], _ROUTE, 2)


@kernel
def place_batch(
    envs: Array, lane: Array, share: Array, drawn: Array, robots: Array, logs: Array, labels: Array, towns: Array,
    lanes: Array,
) -> None:  # fmt: skip
    for index, env in enumerate(envs):
        robot, p, town = robots[env], drawn[env], towns[lanes[lane[index]].town]
        if town.has_start_pose:
            pose = town.start_x, town.start_z, town.start_heading
        else:
            pose = pose_beside(lanes, lane[index], share[index], p.start_offset, p.start_angle)
        place(robot, p, logs[env], lanes, lane[index], pose)
        write_labels(lanes, robot.lane, robot.x, robot.z, robot.heading, robot, labels[env])


@kernel
def step_batch(
    envs: Array, duties: Array, keys: Array, steps: Array, frames: Array, drawn: Array, robots: Array, logs: Array,
    labels: Array, seen: Array, towns: Array, cells: Array, lanes: Array, things: Array,
) -> None:  # fmt: skip
    for env in envs:
        robot, p, log = robots[env], drawn[env], logs[env]
        move(robot, p, log, keys[env], steps[env], duties[env, 0], duties[env, 1])
        referee(robot, labels[env], towns, cells, lanes, things)
        _log_pose(robot, log[robot.newest])
        if random_uniform(keys[env], _DROPS, steps[env]) >= p.frame_drops:
            frames[env] += 1
            take_frame(robot, p, log, lanes, labels[env], seen[env])


@kernel
def referee_batch(
    envs: Array, robots: Array, labels: Array, towns: Array, cells: Array, lanes: Array, things: Array
) -> None:
    """For robots that another simulator moved."""
    for env in envs:
        referee(robots[env], labels[env], towns, cells, lanes, things)
