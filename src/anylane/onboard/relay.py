"""The watchdog that Duckiebots lack. It runs on the robot, and zeroes the wheels when the driver falls silent."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field
from typing import Any

from . import topics
from .flags import main
from .gate import STOP, Gate

_PERIOD = 0.02  # s between beats


@dataclass(frozen=True)
class RelayOptions:
    robot: str = field(metadata={"help": "The robot's name, with which its topics begin."})


def relay(options: RelayOptions) -> None:
    """Pass a driver's commands to the wheels, and stop them when it is killed, hung or cut off."""
    from .ros import Node

    gate, lock = Gate(), threading.Lock()
    with Node(options.robot, "anylane_relay") as node:
        # Latched, so that the first zeros stop a robot whose last relay was killed
        wheels, beat = node.publisher(topics.WHEELS, latch=True), node.publisher(topics.BEAT)

        def send(duties: tuple[float, float]) -> None:
            wheels(time.time(), vel_left=duties[0], vel_right=duties[1])

        def on_request(message: Any) -> None:
            with lock:
                age = time.time() - message.header.stamp.to_sec()
                send(gate.request(message.vel_left, message.vel_right, age, time.monotonic()))

        def on_emergency_stop(message: Any) -> None:
            with lock:
                gate.is_blocked = message.data
                send(gate.stop(time.monotonic()))  # the robot itself acts on it only with the next command

        try:
            send(STOP)
            node.subscribe(topics.REQUEST, on_request)
            node.subscribe(topics.EMERGENCY_STOP, on_emergency_stop)
            print(f"Relaying to {node.path(topics.WHEELS.name)}", flush=True)
            while not node.ending:
                beat(time.time(), is_blocked=gate.is_blocked, is_obeying=gate.is_obeying(time.monotonic()))
                with lock:
                    if gate.is_stopping(time.monotonic()):
                        send(STOP)
                time.sleep(_PERIOD)
        finally:
            with lock:
                gate.is_blocked = True
                send(STOP)


if __name__ == "__main__":
    main(relay, RelayOptions)
