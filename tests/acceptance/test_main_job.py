"""The default training, held to its targets in the official simulator."""

import json
import subprocess

import numpy as np
import pytest

import anylane

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("randomization", ["none", "all"])
def test_it_drives_in_the_official_simulator(run, randomization):
    summary = anylane.evaluate(run, on="official", randomization=randomization, episodes=16).summary
    assert summary["completion_pct"] >= 99.5
    assert summary["progress_speed_m_s"] >= 0.52
    assert summary["offset_cm"] <= 1.5
    assert summary["angle_deg"] <= 5.5


def test_it_drives_there_with_its_duties_halved(run):
    summary = anylane.evaluate(run, on="official", randomization="speed_scale=0.5", episodes=16).summary
    assert summary["completion_pct"] >= 99.5
    assert summary["progress_speed_m_s"] >= 0.25
    assert summary["offset_cm"] <= 2


@pytest.mark.parametrize("fault", ["turning_strength=0.6", "camera_latency=0.1"])
def test_it_drives_there_with_weak_turning_or_late_frames(run, fault):
    summary = anylane.evaluate(run, on="official", randomization=fault, episodes=8, size=(120, 160)).summary
    assert summary["completion_pct"] >= 98
    assert summary["progress_speed_m_s"] >= 0.42
    assert summary["offset_cm"] <= 3


def test_the_robots_onnx_runtime_gives_the_same_action(run, robot_python):
    code = """
import json, sys, numpy as np, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
frame, memory, _ = (entry.shape for entry in session.get_inputs())
feed = {"frame": np.random.default_rng(0).integers(0, 256, frame, "uint8"), "memory": np.zeros(memory, "float32")}
feed["dt"] = np.float32([1 / 30])
print(json.dumps([onnxruntime.__version__, session.run(["action"], feed)[0].tolist()]))
"""
    version, action = json.loads(subprocess.check_output([robot_python, "-c", code, run.driver_file]))
    driver = anylane.DriverFile(run)
    frame = np.random.default_rng(0).integers(0, 256, (*driver.frame_size, 3), "uint8")
    assert version.startswith("1.19.")
    assert action == pytest.approx(driver(frame)["action"].tolist(), abs=1e-4)
