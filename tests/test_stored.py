"""Runs in every released format must keep opening. Add a folder for each new version, and never rewrite one."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import started

import anylane


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("stored").glob("run-*")), ids=lambda path: path.name)
def test_a_stored_run_opens_whole(folder):
    run, file = anylane.Run(folder), anylane.DriverFile(folder)
    assert run.curve("perception")[-1]["frames"] == run.recipe.perception.frames
    assert run.metrics["nominal"]["summary"]["completion_pct"] > 0
    assert run.recipe.ranges.groups == {"visual", "dynamics"}

    frame, memory = started(size=file.frame_size).observe(np.arange(1))[0], file.new_memory()
    with torch.no_grad():
        action, _, _ = run.load_driver()(torch.from_numpy(frame), torch.from_numpy(memory), torch.tensor([1 / 30]))
    np.testing.assert_allclose(file(frame)["action"], action, atol=1e-4)
