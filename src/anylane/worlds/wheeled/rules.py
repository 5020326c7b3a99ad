"""What a lane follower earns, and when its episode is over."""

import math

import numpy as np

from anylane.common.compiled import Array, Record, device
from anylane.worlds.wheeled.columns import ANGLE, CURVATURE, OFFSET

ENDINGS = ("running", "off_lane", "off_road", "collision", "stalled")
RUNNING, OFF_LANE, OFF_ROAD, COLLISION, STALLED = range(len(ENDINGS))
LANE_LIMIT = 0.15  # m from the lane's centre at which an episode ends
_STALL_DISTANCE, _STALL_TIME = 0.05, 5.0

# The fields that every world's robot has for this
SCORE = [(name, np.float64) for name in ("progress_speed", "unbanked_progress", "banked_at")] + [("ending", np.int64)]


@device
def progress_speed(speed: float, offset: float, angle: float, curvature: float) -> float:
    """Equation 4.7 of Béres (2021). Its pole lies inside the lane limit in tight turns, hence the floor."""
    return speed * math.cos(angle) / max(1 + curvature * offset, 0.5)


@device
def start(robot: Record) -> None:
    robot.progress_speed = robot.unbanked_progress = robot.banked_at = 0.0
    robot.ending = RUNNING


@device
def score(robot: Record, labels: Array) -> None:
    """After a move."""
    robot.progress_speed = progress_speed(robot.speed, labels[OFFSET], labels[ANGLE], labels[CURVATURE])
    robot.unbanked_progress += robot.progress_speed * robot.dt
    if robot.unbanked_progress >= _STALL_DISTANCE:
        robot.unbanked_progress, robot.banked_at = 0.0, robot.time
    if robot.ending != RUNNING:
        return
    if abs(labels[OFFSET]) > LANE_LIMIT:
        robot.ending = OFF_LANE
    elif robot.time - robot.banked_at > _STALL_TIME:
        robot.ending = STALLED
