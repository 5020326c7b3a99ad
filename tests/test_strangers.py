"""What another person's run, dataset or study can do to the machine that opens it."""

import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import write_study

import anylane
from anylane.runs.resolve import resolve
from anylane.runs.stage import train_stage

STORED = Path(__file__).with_name("stored")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("is_forged", [False, True])
def test_only_ones_own_checkpoint_is_resumed_unasked(tmp_path, monkeypatch, is_forged):
    def stop(share):
        raise KeyboardInterrupt

    (run := anylane.Run(tmp_path)).write_recipe(resolve("lane", "smoke", {}, None))
    with pytest.raises(KeyboardInterrupt):
        train_stage(run, "control", torch.device("cpu"), stop, checkpoint_seconds=0)
    if is_forged:  # its last bytes are an array's
        file = run.checkpoint_file("control")
        file.write_bytes(file.read_bytes()[:-1] + b"\x7f")
    else:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another machine"))
    with pytest.raises(anylane.UserError, match="ANYLANE_TRUST_CHECKPOINTS=1"):
        train_stage(run, "control", torch.device("cpu"), lambda _: None)
    monkeypatch.setenv("ANYLANE_TRUST_CHECKPOINTS", "1")
    train_stage(run, "control", torch.device("cpu"), lambda _: None)
    assert run.weights_file("control").exists()


def test_no_file_is_unpickled(tmp_path):
    run, sprung = anylane.Run(shutil.copytree(STORED / "run-v1", tmp_path / "run")), tmp_path / "sprung"
    dataset = anylane.Dataset(shutil.copytree(STORED / "dataset-v1", tmp_path / "dataset"))
    np.savez(dataset.shard_file("train", 0), labels=np.array([Trap(sprung)]))
    for file in (run.weights_file("control"), run.driver_file):
        file.write_bytes(pickle.dumps(Trap(sprung)))
    (tmp_path / "recipe.yaml").write_text(f"seed: !!python/object/apply:os.mkdir ['{sprung}']")
    for opening in (
        run.load_driver,
        lambda: anylane.DriverFile(run),
        lambda: dataset.read("train", 0),
        lambda: anylane.train(tmp_path / "recipe.yaml"),
    ):
        with pytest.raises(anylane.UserError):
            opening()
    assert not sprung.exists()


def test_links_in_a_run_lead_no_write_outside_it(smoke_run, tmp_path):
    (folder := tmp_path / "run").mkdir()
    (outside := tmp_path / "outside").mkdir()
    for file in smoke_run.folder.glob("[!.]*"):
        (folder / f".{file.name}.partial").symlink_to(outside / file.name)
        if file.name.startswith(("config", "perception", "control")):
            shutil.copy(file, folder)
        else:
            (folder / file.name).symlink_to(outside / file.name)
    assert anylane.train(out=folder, resume=True).metrics == smoke_run.metrics
    assert not list(outside.iterdir())


def test_links_in_a_study_lead_no_write_outside_it(tmp_path):
    for name in ("out", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "out" / ".study").write_text("1")
    (tmp_path / "out" / "runs").symlink_to(tmp_path / "outside")
    result = anylane.study(write_study(tmp_path, seeds=1, arms={"a": None}), out=tmp_path / "out")
    assert "through a link" in str(result.failures[0])
    assert not list((tmp_path / "outside").iterdir())


def test_a_study_file_alone_cannot_call_a_library(tmp_path):
    def study(function):
        arms = {"a": {"function": function, "options": {"args": ["mkdir", "sprung"]}}}
        return anylane.study(write_study(tmp_path, seeds=1, arms=arms), out=tmp_path / "out")

    with pytest.raises(anylane.UserError, match="part of Python"):
        study("subprocess:run")
    assert "no training function" in str(study("psutil:Popen").failures[0])
