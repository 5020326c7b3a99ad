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
    (out / "learning.jsonl").write_text("".join(f"{json.dumps(point)}\n" for point in [{"event": "go"}, *points]))
    (out / "witness.json").write_text(json.dumps({"gpus": os.environ.get("CUDA_VISIBLE_DEVICES", "")}))
    return lambda state: gain * (1 + seed / 50) * math.atan2(state[10], state[9]) + 0.1 * state[4]


def from_file(seed, out, folder):
    return train(seed, out, float((folder / "deep" / "gain.txt").read_text()))


def meddling(seed, out, file):
    file.write_text("changed")
    return train(seed, out)


def fears_speed(seed, out):
    import torch

    print("torch has the seed", torch.initial_seed())
    policy = train(seed, out)
    return lambda state: policy(state) if state[3] < 0.8 else 1 / 0


def given_driver(seed, driver):
    return driver


def killed_once(seed, out, mark):
    """It leaves a copy of itself behind, as a pool of processes would."""
    if not Path(f"{mark}.copy").exists():
        if not (copy := os.fork()):
            time.sleep(600)
            os._exit(0)
        Path(f"{mark}.copy").write_text(str(copy))
        os.kill(os.getpid(), signal.SIGKILL)
    return train(seed, out)


def gated(seed, out, gate):
    """From seed 1 on, says where it runs and then waits until the gate is open."""
    if seed:
        Path(f"{gate}.waiting").write_text(f"{os.getpid()} {os.getppid()}")
        while not Path(f"{gate}.open").exists():
            time.sleep(0.05)
    return train(seed, out)
