"""A robot of the Duckie world as its hardware shows it: held commands, counted ticks and JPEG frames."""

import math
from typing import NamedTuple

import numpy as np

from anylane.common.compiled import Array
from anylane.common.errors import check_seed
from anylane.evaluation.courses import HELD_OUT_TOWNS, held_out_keys
from anylane.onboard.wheels import TICKS_PER_TURN, Kinematics
from anylane.randomization.settings import Layers
from anylane.reports.media import encode_picture
from anylane.robot.response import STEP, real_wheel_speeds
from anylane.worlds.duckie.lanes import locate
from anylane.worlds.duckie.motion import pose_beside
from anylane.worlds.duckie.world import DuckieWorld, Map
from anylane.worlds.wheeled import columns, rules

_SIZE = (480, 640)
# A real robot has its own pace and starts at rest, and whoever drives it scales the duties.
_REAL_TIME = {"sample_time": STEP, "sample_jitter": 1, "frame_drops": 0, "initial_duty": 0, "speed_scale": 1}
_ROLLING_SPEED = 1.0  # m/s
_TICK = math.tau * Kinematics().radius / TICKS_PER_TURN


class Trip(NamedTuple):
    moving_time_s: float
    distance_m: float
    """Along the lane."""
    lane_exits: int
    offset_cm: float
    """The mean, while moving."""


class Body:
    def __init__(self, randomization: Layers = "none", map: Map | None = None, seed: int = 0) -> None:
        check_seed(seed)
        self._world = world = DuckieWorld(
            randomization=randomization, map=map, town_seed=HELD_OUT_TOWNS, action="wheels", size=_SIZE
        )
        world.randomize(world.randomization.overlay(_REAL_TIME))
        world.reset(world.all, held_out_keys(seed, 1))
        self._robot, drawn = world.robots.view(np.recarray)[0], world.sampler.records[0]
        left, right = drawn.motor_speed, drawn.motor_speed if drawn.symmetric_motors else drawn.right_motor_speed
        left, right = left * (1 - drawn.trim), right * (1 + drawn.trim)
        self.kinematics = Kinematics(trim=float((left - right) / (left + right)))
        """As calibrated until it runs straight."""
        self.duties = (0.0, 0.0)
        self._travel = np.random.default_rng(seed).uniform(0, 10, 2)  # counts start anywhere
        self._totals, self._exits, self._to_roll = np.zeros(3), 0, 0.0

    def step(self) -> None:
        world, robot = self._world, self._robot
        world.step(world.all, [self.duties])
        # An encoder has one channel, and takes its sign from the command.
        speeds = real_wheel_speeds(robot.speed, robot.turn_rate)
        self._travel += STEP * np.abs(speeds) * np.where(np.less(self.duties, 0), -1, 1)
        if self._to_roll > 0:
            self._travel += (rolled := min(self._to_roll, STEP * _ROLLING_SPEED))
            self._to_roll -= rolled
        if abs(robot.speed) > 0.01:
            self._totals += STEP * np.array([1, robot.progress_speed, abs(world.labels[0, columns.OFFSET])])
        if robot.ending not in (rules.RUNNING, rules.STALLED):
            self._put_back()
        robot.ending, robot.banked_at = rules.RUNNING, robot.time  # it may stand for as long as it likes

    def _put_back(self) -> None:
        """On the middle of its lane, with its wheels still turning."""
        robot, lanes = self._robot, self._world.atlas.lanes.view(np.recarray)
        share = locate(lanes[robot.lane], robot.x, robot.z, robot.heading)[0] / lanes[robot.lane].length
        beyond = 0.5 * (robot.ending == rules.COLLISION)  # or it would meet the same thing for ever
        robot.x, robot.z, robot.heading = pose_beside(lanes, robot.lane, min(max(share, 0), 1) + beyond, 0.0, 0.0)
        self._exits += 1

    def roll(self, metres: float) -> None:
        """By hand, on a bench beside the track."""
        self._to_roll += abs(metres)

    def ticks(self) -> Array:
        return (self._travel // _TICK).astype(int)

    def jpeg(self) -> bytes:
        return encode_picture(self._world.observe(self._world.all)[0], "jpeg")

    def trip(self) -> Trip:
        seconds, metres, offsets = self._totals.tolist()
        return Trip(seconds, metres, self._exits, 100 * offsets / (seconds or 1))
