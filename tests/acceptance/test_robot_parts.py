"""The exported agent against the competition's protocol, and `replay` on real frames."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image
from toy_drivers import toy_driver

import anylane

pytestmark = pytest.mark.acceptance

EVALUATOR = """
import json, sys
from aido_schemas import *
from zuper_nodes_wrapper.wrapper_outside import ComponentInterface

agent, answers = ComponentInterface("in", "out", expect_protocol=protocol_agent_DB20, nickname="agent", timeout=30), []
agent._get_node_protocol()
agent.write_topic_and_expect_zero("seed", 0)
agent.write_topic_and_expect_zero("episode_start", EpisodeStart("first"))
for time, jpeg in enumerate([None, open("frame.jpg", "rb").read(), None, b"damaged"]):
    if jpeg:
        seen = DB20Observations(JPGImage(jpeg), DB20Odometry(0.05, 0.0, 0.0))
        agent.write_topic_and_expect_zero("observations", seen)
    wheels = agent.write_topic_and_expect("get_commands", GetCommands(time / 20), expect="commands").data.wheels
    answers += [wheels.motor_left, wheels.motor_right]
agent.close()
json.dump(answers, open("answers.json", "w"))
"""


def test_the_agent_speaks_the_protocol(robot_python, tmp_path):
    folder = anylane.export(toy_driver(tmp_path / "toy.onnx"), out=tmp_path / "agent")
    Image.new("RGB", (640, 480), (200, 200, 100)).save(folder / "frame.jpg")
    pipes = os.environ | {"AIDONODE_DATA_IN": str(folder / "in"), "AIDONODE_DATA_OUT": f"fifo:{folder / 'out'}"}
    with subprocess.Popen([robot_python, "-m", "onboard.agent", "--speed-scale", "1"], cwd=folder, env=pipes) as agent:
        try:
            subprocess.run([robot_python, "-c", EVALUATOR], cwd=folder, check=True, timeout=90)
        finally:
            agent.kill()
    assert json.loads((folder / "answers.json").read_text()) == pytest.approx([0, 0, 1, 0.5, 1, 0.5, 0, 0], abs=0.02)


def test_real_pictures_without_a_road_are_less_familiar_than_daylight_frames(run, outside_data, tmp_path):
    for folder in ("day", "walls"):
        (tmp_path / folder).mkdir()
    for file in (each for name in ("bright_", "medium_", "226noon") for each in outside_data.glob(f"real-*/*/{name}*")):
        (tmp_path / "day" / file.name).symlink_to(file)
        with Image.open(file) as frame:
            frame.crop((0, 0, frame.width, frame.height // 3)).save(tmp_path / "walls" / f"{file.stem}.png")
    day, walls = (anylane.replay(run, tmp_path / name, out=tmp_path / f"{name}-out") for name in ("day", "walls"))
    usual = np.quantile([row["unfamiliarity"] for row in day.frames], 0.95)
    assert np.mean([row["unfamiliarity"] > usual for row in walls.frames]) >= 0.9
    assert "covers" in day.finding
    assert "no road" in walls.finding
