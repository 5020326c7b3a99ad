"""Placing and moving robots, labelling their poses and ending their episodes."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, kernel
from anylane.randomization.streams import random_uniform, stream
from anylane.worlds.boxes import overlap
from anylane.worlds.duckie.atlas import STRAIGHT
from anylane.worlds.duckie.lanes import follow, locate, point_on_route
from anylane.worlds.wheeled import motors, rules
from anylane.worlds.wheeled.columns import ANGLE, CURVATURE, FIRST_POINT, LABELS, LOOKAHEAD, OFFSET, SPEED, TURN_RATE
from anylane.worlds.wheeled.drive import along_arc

ROBOT = np.dtype(
    [*motors.WHEELS, *rules.SCORE]
    + [(name, np.float64) for name in ("x", "z", "heading")]
    # The pose in the latest frame, which lags the robot's when frames are late or dropped
    + [(name, np.float64) for name in ("view_x", "view_z", "view_heading", "view_turn_rate")]
    + [(name, np.int64) for name in ("town", "lane")]
)
_X, _Z, _HEADING, _LANE, LOG_COLUMNS = range(motors.LOG_COLUMNS, motors.LOG_COLUMNS + 5)

# The official footprint, as (forward, right) of the axle
_PROBES = ((-0.024, 0.0), (-0.024, 0.075), (-0.024, -0.075), (0.066, 0.0))
_BOX_CENTRE, _HALF_LENGTH, _HALF_WIDTH = -0.048, 0.09, 0.075
_ROUTE, _DROPS = stream("route"), stream("drops")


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
    """Whether the robot's box overlaps an object's."""
    cos, sin = math.cos(robot.heading), math.sin(robot.heading)
    for index in range(town.first_thing, town.first_thing + town.things):
        thing = things[index]
        east, south = thing.x - robot.x - _BOX_CENTRE * cos, thing.z - robot.z + _BOX_CENTRE * sin
        if east * east + south * south > (thing.radius + _HALF_LENGTH + _HALF_WIDTH) ** 2 or not thing.solid:
            continue
        own, other = (cos, sin, _HALF_LENGTH, _HALF_WIDTH), (thing.cos, thing.sin, thing.half_length, thing.half_width)
        if overlap(east, -south, own, other):
            return True
    return False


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
    robot.town, robot.lane = lanes[lane].town, follow(lanes, lane, robot.x, robot.z)
    motors.start(robot, p, log)
    rules.start(robot)
    robot.view_turn_rate = robot.turn_rate
    for row in range(robot.newest + 1):
        _log_pose(robot, log[row])


@device
def move(robot: Record, p: Record, log: Array, key: int, step: int, left_duty: float, right_duty: float) -> None:
    motors.run(robot, p, log, key, step, left_duty, right_duty)
    east, south = along_arc(robot.heading, robot.speed, robot.turn_rate, robot.dt)
    robot.x, robot.z, robot.heading = robot.x + east, robot.z + south, robot.heading + robot.turn_rate * robot.dt


@device
def referee(robot: Record, labels: Array, towns: Array, cells: Array, lanes: Array, things: Array) -> None:
    """After a move: follow the route, label the pose, measure progress and decide whether the episode is over."""
    robot.lane = follow(lanes, robot.lane, robot.x, robot.z)
    write_labels(lanes, robot.lane, robot.x, robot.z, robot.heading, robot, labels)
    if robot.ending == rules.RUNNING:
        if collides(robot, towns[robot.town], things):
            robot.ending = rules.COLLISION
        elif not is_on_road(robot, towns[robot.town], cells):
            robot.ending = rules.OFF_ROAD
    rules.score(robot, labels)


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
    row = motors.row_before(log, robot.newest, time, robot.newest)
    robot.view_x = motors.value_at(log, robot.newest, time, row, _X)
    robot.view_z = motors.value_at(log, robot.newest, time, row, _Z)
    robot.view_heading = motors.value_at(log, robot.newest, time, row, _HEADING)
    lane = follow(lanes, int(log[row, _LANE]), robot.view_x, robot.view_z)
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
