"""What the worlds' motor model says that a real robot's wheels do under given duties."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from anylane.common.compiled import Array, kernel
from anylane.onboard.wheels import Kinematics
from anylane.worlds.wheeled import motors
from anylane.worlds.wheeled.parameters import DYNAMICS

STEP = 0.01  # s
NOMINAL = {each.name: float(each.nominal) for each in DYNAMICS}
_VALUES, _ROBOT = np.dtype([(name, np.float64) for name in NOMINAL]), np.dtype(motors.WHEELS)


def real_wheel_speeds(speed: Any, turn_rate: Any, baseline: float = Kinematics().baseline) -> Array:
    """Left and right. Real wheels are closer together than the model's virtual ones, so they differ less."""
    return np.stack([speed - turn_rate * baseline / 2, speed + turn_rate * baseline / 2], axis=-1)


def respond(values: Mapping[str, float], duties: Array) -> tuple[Array, Array]:
    """Speed and turn rate over each `STEP`, from rest. `values` are those that are not nominal."""
    drawn = np.array([tuple((NOMINAL | {"sample_time": STEP} | dict(values)).values())], _VALUES)
    out, log = np.empty((2, len(duties))), np.zeros((motors.LOG_ROWS, motors.LOG_COLUMNS))
    _respond(drawn, np.zeros(1, _ROBOT), log, np.ascontiguousarray(duties, np.float64), out)
    return out[0], out[1]


@kernel
def _respond(drawn: Array, robots: Array, log: Array, duties: Array, out: Array) -> None:
    robot, p = robots[0], drawn[0]
    motors.start(robot, p, log)
    for step in range(len(duties)):
        motors.run(robot, p, log, np.uint64(0), step, duties[step, 0], duties[step, 1])  # type: ignore[arg-type]
        out[0, step], out[1, step] = robot.speed, robot.turn_rate
