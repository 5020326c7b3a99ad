"""A real ROS master on loopback, and nodes as processes. Run as a script, it is a robot that does as it is told."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path


class Process:
    def __init__(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.popen, self.lines = subprocess.Popen(list(map(str, command)), text=True, **pipes | options), []
        self._reader = threading.Thread(target=lambda: [self.lines.append(line) for line in self.popen.stdout])
        self._reader.start()

    def until(self, condition, seconds=60):
        deadline, is_alive = time.monotonic() + seconds, True
        while not (result := condition()):
            assert (is_alive and time.monotonic() < deadline) or condition(), "".join(self.lines[-20:])
            is_alive = self._reader.is_alive()
            time.sleep(0.01)
        return result

    def says(self, words, times=1):
        self.until(lambda: sum(words in line for line in self.lines) >= times)

    def tell(self, line):
        """Returns the time."""
        print(line, file=self.popen.stdin, flush=True)
        return time.monotonic()

    def end(self, number=signal.SIGTERM, seconds=30):
        if number:
            self.popen.send_signal(number)
        self.popen.wait(seconds)
        self._reader.join()
        return self.popen.returncode


class Bench(ExitStack):
    def __init__(self, home, prefix=(), address="127.0.0.1"):
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.prefix, self.home = prefix, home
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("ROS_")} | {
            **{"ROS_IP": address, "ROS_MASTER_URI": f"http://{address}:{port}", "ROS_HOME": str(home / "ros")},
            **{"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        }
        master = self.start("rosmaster", "--core", "-p", port)
        probe = [*prefix, sys.executable, "-c", f"import socket; socket.create_connection(({address!r}, {port}))"]
        master.until(lambda: not subprocess.run(probe, stderr=subprocess.DEVNULL).returncode)

    def start(self, *command, prefix=None, environment=(), **options):
        options = {"cwd": self.home, "env": self.environment | dict(environment)} | options
        process = Process([*(self.prefix if prefix is None else prefix), *command], **options)
        self.callback(process.end, signal.SIGKILL)
        return process

    def anylane(self, *arguments, **options):
        return self.start(sys.executable, "-m", "anylane", *arguments, **options)

    def exported(self, python, folder, program, *arguments, environment=(), **options):
        ros = {"PYTHONPATH": str(Path(sys.prefix, "ros"))} | dict(environment)
        return self.start(python, "-m", f"onboard.{program}", *arguments, cwd=folder, environment=ros, **options)

    def hand(self, robot, *camera, **options):
        """Prints the wheels' commands, and with `camera` is the robot too."""
        (process := self.start(sys.executable, __file__, robot, *camera, **options)).says("listening")
        return process


def commands(hand):
    """Time, left and right."""
    return [json.loads(line) for line in hand.lines if line.startswith("[")]


def _serve(robot, has_camera):
    import numpy as np

    from anylane.onboard import topics
    from anylane.onboard.ros import Node
    from anylane.reports.media import encode_picture
    from anylane.robot.virtual import ROLL

    colours = {"good": (200, 200, 100), "black": (0, 0, 0), "odd": (50, 200, 50)}
    frames = {name: encode_picture(np.full((480, 640, 3), each, np.uint8), "jpeg") for name, each in colours.items()}
    frames |= {"damaged": frames["good"][:700], "dark": None}
    state = {"frame": frames["good"]}

    def film(camera):
        while True:
            if state["frame"]:
                camera(time.time(), format="jpeg", data=state["frame"])
            time.sleep(1 / 30)

    with Node(robot, f"hand{os.getpid()}") as node:
        go, stop, roll = (
            node.publisher(topics.GO, "LATCH" in os.environ),
            node.publisher(topics.EMERGENCY_STOP),
            node.publisher(ROLL),
        )
        node.subscribe(
            topics.WHEELS, lambda each: os.write(1, f"{[time.monotonic(), each.vel_left, each.vel_right]}\n".encode())
        )
        if has_camera:
            node.set_parameters(topics.KINEMATICS, {"gain": 0.8, "trim": 0.1, "k": 27.0})
            threading.Thread(target=film, args=[node.publisher(topics.CAMERA)], daemon=True).start()
        print("listening")
        for word in map(str.strip, sys.stdin):
            if word in frames:
                state["frame"] = frames[word]
            elif word == "roll":
                roll(data=1.04)
            else:
                (go if word in ("go", "halt") else stop)(data=word in ("go", "emergency"))


if __name__ == "__main__":
    _serve(sys.argv[1], len(sys.argv) > 2)
