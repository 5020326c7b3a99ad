import contextlib

import torch

from anylane.runs.stage import train_stage


def assert_resumes(whole, stopped):
    """Trains the controllers of two equal runs, and stops the second halfway. Returns their curve."""

    def stop(share):
        if share >= 0.5:
            raise KeyboardInterrupt

    cpu = torch.device("cpu")
    train_stage(whole, "control", cpu, lambda _: None)
    with contextlib.suppress(KeyboardInterrupt):
        train_stage(stopped, "control", cpu, stop, checkpoint_seconds=0)
    assert stopped.checkpoint_file("control").exists()
    train_stage(stopped, "control", cpu, lambda _: None)
    assert stopped.weights_file("control").read_bytes() == whole.weights_file("control").read_bytes()
    assert stopped.curve("control") == whole.curve("control")
    return whole.curve("control")
