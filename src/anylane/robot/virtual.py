"""`anylane.virtual_robot`: the Duckie world in real time, on a Duckiebot's ROS topics."""

import math
import os
import time
from collections import deque
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from anylane.common.errors import UserError
from anylane.onboard import topics
from anylane.onboard.wheels import TICKS_PER_TURN
from anylane.randomization.settings import Layers
from anylane.robot.body import Body, Trip
from anylane.robot.response import STEP
from anylane.worlds.duckie.world import Map

ROLL = topics.Topic("anylane/roll", "std_msgs/Float32", "float32 data")
_PERIOD = 1 / 30  # s, of the camera and of the encoders


def virtual_robot(
    *,
    robot: str = "virtual",
    map: Map | None = None,
    randomization: Layers = "none",
    seed: int = 0,
    jitter: float = 0.3,
    drops: float = 0.1,
    seconds: float | None = None,
) -> Trip:
    """Serve until a signal, or until it has moved for `seconds`. Call it in the main thread.

    The time between frames varies by the share `jitter` to either side, and the share `drops` of them is lost.
    """
    if not (0 <= jitter <= 1 and 0 <= drops <= 1):
        raise UserError("jitter and drops are shares, from 0 to 1")
    # With a master on this machine, rospy would otherwise listen on every network that the machine is in.
    is_local = urlsplit(os.environ.get("ROS_MASTER_URI", "//localhost")).hostname in ("localhost", "127.0.0.1")
    if is_local and "ROS_HOSTNAME" not in os.environ:
        os.environ.setdefault("ROS_IP", "127.0.0.1")
    from anylane.onboard.ros import Node

    node = Node(robot, "anylane_virtual")
    if others := node.other_publishers(topics.CAMERA):
        raise UserError(f"{others[0]} is already the camera of {node.robot}; choose another --robot")
    body, rng = Body(randomization, map, seed), np.random.default_rng(seed)
    body.step(), body.jpeg()  # type: ignore[func-returns-value]  # the first of each may compile
    with node:
        node.set_parameters(topics.KINEMATICS, body.kinematics._asdict())
        camera, encoders = node.publisher(topics.CAMERA), [node.publisher(each) for each in topics.TICKS]
        commands = _wheel_driver(node)
        node.subscribe(ROLL, lambda message: body.roll(message.data))
        print(f"Serving {node.path('')} until Ctrl-C", flush=True)
        simulated = next_frame = next_ticks = time.time()
        while not node.ending and body.trip().moving_time_s < (math.inf if seconds is None else seconds):
            time.sleep(min(max(simulated + STEP - time.time(), 0), STEP))
            while simulated + STEP <= time.time():
                while commands and commands[0][0] <= simulated + STEP / 2:
                    body.duties = commands.popleft()[1]
                body.step()
                simulated += STEP
            if simulated >= next_ticks:
                next_ticks = max(next_ticks + _PERIOD, simulated)
                for publish, count in zip(encoders, body.ticks().tolist(), strict=True):
                    publish(simulated, data=count, resolution=TICKS_PER_TURN, type=1)
            if simulated >= next_frame:
                next_frame = max(next_frame + _PERIOD * (1 + rng.uniform(-jitter, jitter)), simulated)
                if rng.random() >= drops:
                    camera(simulated, format="jpeg", data=body.jpeg())
    return body.trip()


def _wheel_driver(node: Any) -> deque[tuple[float, tuple[float, float]]]:
    """Commands with their times. As on a robot, the last holds for ever, and the emergency stop acts on the next."""
    commands: deque[tuple[float, tuple[float, float]]] = deque()
    executed, stops = node.publisher(topics.EXECUTED), deque([False], maxlen=1)

    def on_command(message: Any) -> None:
        left, right = (0.0, 0.0) if stops[0] else np.nan_to_num([message.vel_left, message.vel_right]).tolist()
        commands.append((time.time(), (left, right)))
        executed(time.time(), vel_left=left, vel_right=right)

    node.subscribe(topics.WHEELS, on_command)
    node.subscribe(topics.EMERGENCY_STOP, lambda message: stops.append(message.data))
    return commands
