"""Training functions for the tests' studies. They take no time, and their policies are as good as `gain` says."""

import json
import math
import os
import signal
import time
from pathlib import Path


def train(seed, out, gain=0.75, fail_on=None):
    if seed == fail_on:
        raise RuntimeError("diverged <b>badly</b>")
    print("chatter, which must not disturb the worker")
    points = ({"steps": 100 * step, "return": gain * step + seed} for step in range(1, 21))
    (out / "learning.jsonl").write_text("".join(f"{json.dumps(point)}\n" for point in points))
    (out / "witness.json").write_text(json.dumps({"gpus": os.environ.get("CUDA_VISIBLE_DEVICES", "")}))
    return lambda state: gain * (1 + seed / 50) * math.atan2(state[10], state[9]) + 0.1 * state[4]


def from_file(seed, out, folder):
    return train(seed, out, float((folder / "deep" / "gain.txt").read_text()))


def given_driver(seed, driver):
    return driver


def killed_once(seed, out, mark):
    if not Path(mark).exists():
        Path(mark).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return train(seed, out)


def gated(seed, out, gate):
    """From seed 1 on, says where it runs and then waits until `gate` exists."""
    if seed:
        Path(f"{gate}.waiting").write_text(f"{os.getpid()} {os.getppid()}")
        while not Path(gate).exists():
            time.sleep(0.05)
    return train(seed, out)
