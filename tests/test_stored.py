"""Runs and datasets in every released format must keep opening. Add a folder for each, and never rewrite one."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import started

import anylane
from anylane.datasets.scenes import RENDERINGS, Shape
from anylane.datasets.stored import Epochs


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


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("stored").glob("dataset-*")), ids=lambda p: p.name)
def test_a_stored_dataset_opens_whole(folder):
    (dataset := anylane.Dataset(folder)).check_usable((12, 16))
    for split, count in {"train": 3, "validation": 1}.items():
        batch = Epochs(dataset, split, Shape(count, (12, 16)), 0).batch(0, RENDERINGS)
        assert batch.labels.shape == (count, 15)
        assert all(frames.shape == (count, 12, 16, 3) and frames.std() > 1 for frames in batch.frames.values())
