"""Starting and moving the robots of the Lane world."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device, kernel
from anylane.randomization.sampler import draw
from anylane.randomization.streams import random_normal, stream
from anylane.worlds.lane.track import BEND, LENGTH, SEGMENTS, advance, enter_next, write_labels
from anylane.worlds.wheeled import estimate, motors, rules
from anylane.worlds.wheeled.columns import LABELS
from anylane.worlds.wheeled.drive import along_arc

ROBOT = np.dtype(
    [
        *motors.WHEELS,
        *rules.SCORE,
        *((name, np.float64) for name in ("offset", "angle", "along")),
        ("segment", np.int64),
    ]
)
_SPREADS = np.zeros(LABELS)
_SPREADS[estimate.STATE_COLUMNS] = estimate.STATE_SCALES
_ACTION_NOISE, _OBSERVATION_NOISE = stream("duty errors"), stream("state errors")


@device
def _draw_segment(robot: Record, track: Array, segment: int, ranges: Array, numbers: Array, key: int) -> None:
    """`ranges` holds the sampler's rules for the two columns of a track."""
    for column in (BEND, LENGTH):
        track[segment, column] = draw(ranges[column], numbers, key, robot.segment + segment)


@device
def begin(robot: Record, p: Record, log: Array, track: Array, ranges: Array, numbers: Array, key: int) -> None:
    motors.start(robot, p, log)
    rules.start(robot)
    robot.offset, robot.angle, robot.along, robot.segment = p.start_offset, p.start_angle, 0.0, 0
    for segment in range(SEGMENTS):
        _draw_segment(robot, track, segment, ranges, numbers, key)


@device
def move(robot: Record, track: Array, ranges: Array, numbers: Array, key: int) -> None:
    """For one sample time, at the robot's speed and turn rate."""
    forward, right = along_arc(-robot.angle, robot.speed, robot.turn_rate, robot.dt)
    robot.angle -= robot.turn_rate * robot.dt
    advance(robot, track[0, BEND], forward, robot.offset + right)
    while robot.along >= track[0, LENGTH]:
        enter_next(robot, track)
        _draw_segment(robot, track, SEGMENTS - 1, ranges, numbers, key)
    if abs(robot.angle) > math.pi:
        robot.angle = math.pi - (math.pi - robot.angle) % math.tau


@device
def _noisy_duty(duty: float, p: Record, key: int, counter: int) -> float:
    if p.action_noise == 0:
        return duty
    return min(max(duty + p.action_noise * random_normal(key, _ACTION_NOISE, counter), -1.0), 1.0)


@device
def sense(robot: Record, p: Record, track: Array, key: int, step: int, labels: Array, seen: Array) -> None:
    write_labels(robot, track, labels)
    for column in range(LABELS):
        seen[column] = labels[column]
    if p.observation_noise > 0:
        for column in range(LABELS):
            error = random_normal(key, _OBSERVATION_NOISE, 2 * (step * LABELS + column))
            seen[column] += p.observation_noise * _SPREADS[column] * error


@kernel
def begin_batch(
    envs: Array, keys: Array, drawn: Array, robots: Array, logs: Array, tracks: Array, labels: Array, seen: Array,
    ranges: Array, numbers: Array,
) -> None:  # fmt: skip
    for env in envs:
        begin(robots[env], drawn[env], logs[env], tracks[env], ranges, numbers, keys[env])
        sense(robots[env], drawn[env], tracks[env], keys[env], 0, labels[env], seen[env])


@kernel
def step_batch(
    envs: Array, duties: Array, steps: Array, keys: Array, drawn: Array, robots: Array, logs: Array, tracks: Array,
    labels: Array, seen: Array, ranges: Array, numbers: Array,
) -> None:  # fmt: skip
    # Short loops let the CPU work on several robots at once; one long chain for each would keep it waiting.
    for env in envs:
        p, key, step = drawn[env], keys[env], steps[env]
        left, right = _noisy_duty(duties[env, 0], p, key, 4 * step), _noisy_duty(duties[env, 1], p, key, 4 * step + 2)
        motors.run(robots[env], p, logs[env], key, step, left, right)
    for env in envs:
        move(robots[env], tracks[env], ranges, numbers, keys[env])
    for env in envs:
        sense(robots[env], drawn[env], tracks[env], keys[env], steps[env], labels[env], seen[env])
        rules.score(robots[env], labels[env])
