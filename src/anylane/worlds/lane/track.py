"""A lane of circular arcs, and a robot's pose relative to it.

A track is the curvature and the length of the segment that the robot is on, and of those after it. Places are
(forward, right) of some point of the lane.
"""

import math

from anylane.common.compiled import Array, Record, inlined
from anylane.worlds.lane.parameters import SHORTEST_SEGMENT
from anylane.worlds.wheeled.columns import ANGLE, CURVATURE, FIRST_POINT, LOOKAHEAD, OFFSET, SPEED, TURN_RATE
from anylane.worlds.wheeled.drive import along_arc

BEND, LENGTH = range(2)
SEGMENTS = 2 + math.ceil(LOOKAHEAD[-1] / SHORTEST_SEGMENT)


@inlined
def beside_arc(curvature: float, forward: float, right: float) -> tuple[float, float]:
    """How far along an arc a place is, and how far to the right of it."""
    across, ahead = 1 + curvature * right, curvature * forward
    along = math.atan2(ahead, across) / curvature if abs(curvature) > 1e-9 else forward
    # Its distance from the circle's centre less the radius, in a form that holds on a straight too
    return along, (right * (1 + across) + forward * ahead) / (math.sqrt(across * across + ahead * ahead) + 1)


@inlined
def advance(robot: Record, curvature: float, forward: float, right: float) -> None:
    """Put the robot at a place that is given from the point `robot.along` its segment."""
    along, robot.offset = beside_arc(curvature, forward, right)
    robot.along += along
    robot.angle += curvature * along


@inlined
def enter_next(robot: Record, track: Array) -> None:
    """For a robot that is past its segment's end. The track's last segment is left to be drawn."""
    curvature, past = track[0, BEND], robot.along - track[0, LENGTH]
    forward, right = along_arc(0.0, 1.0, curvature, past)
    forward, right = (
        forward + robot.offset * math.sin(curvature * past),
        right + robot.offset * math.cos(curvature * past),
    )
    for segment in range(SEGMENTS - 1):
        track[segment, BEND], track[segment, LENGTH] = track[segment + 1, BEND], track[segment + 1, LENGTH]
    robot.along, robot.angle, robot.segment = 0.0, robot.angle - curvature * past, robot.segment + 1
    advance(robot, track[0, BEND], forward, right)


@inlined
def write_labels(robot: Record, track: Array, labels: Array) -> None:
    labels[OFFSET], labels[ANGLE], labels[CURVATURE] = robot.offset, robot.angle, track[0, BEND]
    labels[SPEED], labels[TURN_RATE] = robot.speed, robot.turn_rate
    # Walk along the lane in the robot's frame. (cos, sin) is its direction, which turns left as sin grows.
    cos, sin = math.cos(robot.angle), math.sin(robot.angle)
    forward, right = -robot.offset * sin, -robot.offset * cos
    segment, walked, end = 0, 0.0, track[0, LENGTH] - robot.along
    for point in range(len(LOOKAHEAD)):
        while walked < LOOKAHEAD[point]:
            length = min(LOOKAHEAD[point], end) - walked
            half = track[segment, BEND] * length / 2
            half_cos, shortening = _cos_and_sinc(half)
            cos, sin = _turned(cos, sin, half_cos, half * shortening)
            forward, right = forward + length * shortening * cos, right - length * shortening * sin
            cos, sin = _turned(cos, sin, half_cos, half * shortening)
            walked = min(LOOKAHEAD[point], end)
            if walked == end and segment + 1 < SEGMENTS:
                segment += 1
                end += track[segment, LENGTH]
            elif walked == end:
                break
        labels[FIRST_POINT + 2 * point], labels[FIRST_POINT + 2 * point + 1] = forward, right


@inlined
def _cos_and_sinc(angle: float) -> tuple[float, float]:
    """Series, which are within 1e-5 for half of any turn between two points, and far quicker than the functions."""
    square = angle * angle
    cos = 1 + square * (-1 / 2 + square * (1 / 24 + square * (-1 / 720 + square * (1 / 40320))))
    return cos, 1 + square * (-1 / 6 + square * (1 / 120 - square * (1 / 5040)))


@inlined
def _turned(cos: float, sin: float, by_cos: float, by_sin: float) -> tuple[float, float]:
    return cos * by_cos - sin * by_sin, sin * by_cos + cos * by_sin
