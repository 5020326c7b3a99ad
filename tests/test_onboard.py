"""The rules of driving a robot, on a made-up clock. tests/acceptance/test_ros.py has them on real ROS."""

import ast
import io
import math
import subprocess
import sys

import numpy as np
import pytest
from helpers import started
from hypothesis import given
from hypothesis import strategies as st
from toy_drivers import toy_driver

import anylane
from anylane.cli import main
from anylane.common.errors import UserError
from anylane.common.resize import area_resize
from anylane.onboard.gate import LIFETIME, STOP, Gate
from anylane.onboard.logbook import Logbook
from anylane.onboard.measuring import Measuring
from anylane.onboard.model import Model
from anylane.onboard.pilot import BadFrameError, Pilot, decode
from anylane.onboard.programs import Following
from anylane.onboard.senses import Beat, Frame, Senses
from anylane.onboard.supervisor import Supervisor
from anylane.onboard.wheels import Encoder, Kinematics
from anylane.reports.media import encode_picture


def plain(*colour):
    return encode_picture(np.full((480, 640, 3), colour, np.uint8), "jpeg")


GOOD, BLACK, DUTIES = plain(200, 200, 100), plain(0, 0, 0), pytest.approx((0.5, 0.25), abs=0.01)


class Bench:
    """The robot's clock is an hour ahead of ours."""

    def __init__(self, tmp_path, program=None, **toy):
        self.senses, self.now, self.rate, self.angle = Senses(), 0.0, 0.0, 0.0
        self.program = program or Following(Pilot(Model(toy_driver(tmp_path / "a.onnx", **toy)), Kinematics(), 0.5))
        self.supervisor, self.log = Supervisor(self.program, self.senses), io.StringIO()
        self.logbook = Logbook(self.log, self.senses, 0.0318, 0)

    def wait(self, seconds, jpeg=GOOD, relay=True, blocked=False, late=0.0, ticks=True, heard=True):
        for _ in range(round(seconds / 0.025)):
            self.now, self.angle = self.now + 0.025, self.angle + 0.025 * self.rate
            if relay:
                self.senses.beat = Beat(3600 + self.now, self.now, blocked, heard)
            if jpeg:
                self.senses.frame = Frame(jpeg, 3600 + self.now - late, self.now)
            for encoder in self.senses.encoders * ticks:
                encoder.add(3600 + self.now, self.angle)
            duties = self.supervisor.duties(self.now)
            self.logbook.add(self.supervisor, duties, *self.program.used(), self.now)
        return duties

    def go(self):
        self.wait(0.1)
        self.supervisor.go(self.now)
        return self.wait(0.1)


def test_it_starts_stopped_and_forgets_a_go_that_came_without_a_relay(tmp_path):
    bench = Bench(tmp_path)
    assert bench.wait(1, relay=False) == STOP
    bench.supervisor.go(bench.now)
    assert "no relay" in bench.supervisor.status
    assert bench.wait(1) == STOP
    assert bench.go() == DUTIES


TROUBLES = [
    {"jpeg": None},
    {"jpeg": b"no picture"},
    {"jpeg": GOOD[:999]},
    {"relay": False},
    {"late": 0.3},
    {"late": -9},
    {"heard": False},
]


@pytest.mark.parametrize("trouble", TROUBLES, ids=range(len(TROUBLES)))
def test_trouble_gives_zeros_and_only_a_short_one_passes_by_itself(tmp_path, trouble):
    (bench := Bench(tmp_path)).go()
    bench.wait(0.5)
    assert bench.wait(0.25, **trouble) == STOP
    assert bench.wait(0.1) == DUTIES
    bench.wait(1.5, **trouble)
    assert bench.wait(1) == STOP
    assert bench.go() == DUTIES


@pytest.mark.parametrize(("trouble", "words"), [({"jpeg": BLACK}, "finite"), ({"blocked": True}, "emergency")])
def test_a_bad_output_and_the_emergency_stop_need_a_new_go(tmp_path, trouble, words):
    (bench := Bench(tmp_path)).go()
    assert bench.wait(0.025, **trouble) == STOP
    assert bench.wait(1) == STOP
    assert words in bench.supervisor.status


def test_a_driver_that_was_suspended_does_not_drive_on(tmp_path):
    (bench := Bench(tmp_path)).go()
    bench.now += 5
    assert bench.wait(0.1) == STOP


def test_only_a_driver_that_reads_the_encoders_needs_them(tmp_path):
    (blind := Bench(tmp_path)).go()
    assert blind.wait(2, ticks=False) == DUTIES
    bench = Bench(tmp_path, encoders=True)
    bench.rate = 10
    assert bench.go() == pytest.approx((0.159, 0.159))
    assert bench.wait(0.25, ticks=False) == STOP


def test_the_figures_of_a_drive(tmp_path):
    bench = Bench(tmp_path)
    bench.rate = 0.2 / 0.0318
    for _ in range(3):
        bench.go()
        bench.wait(1.9, late=0.05)
        bench.supervisor.stop("told to stop")
        bench.wait(5)
    figures = bench.logbook.figures()
    wanted = {"distance_m": 1.2, "resets": 2, "time_between_resets_s": 3, "frames_per_s": 40, "median_latency_ms": 50}
    assert {name: figures[name] for name in wanted} == pytest.approx(wanted)
    assert bench.log.getvalue().count("told to stop") == 3


@given(st.lists(st.tuples(st.floats(0, 0.5), st.floats(), st.floats(), st.floats(-1, 1))))
def test_no_request_keeps_the_wheels_turning_past_its_beats_lifetime(requests):
    gate, now = Gate(), 0.0
    for wait, left, right, age in requests:
        duties = gate.request(left, right, age, now := now + wait)
        assert all(abs(each) <= 1 for each in duties)
        assert duties == STOP or -0.01 < age < LIFETIME
        assert gate.is_stopping(now + LIFETIME + 0.01 + wait * 100)


def test_the_relay_is_silent_at_rest_and_heeds_the_emergency_stop():
    gate = Gate()
    assert not gate.is_stopping(0)
    assert gate.request(2, -0.5, 0.05, 0) == (1, -0.5)
    assert [gate.is_stopping(now) for now in (0.14, 0.16, 0.5, 0.7, 0.72)] == [False, True, True, True, False]
    gate.is_blocked = True
    assert gate.request(0.5, 0.5, 0, 1) == STOP


def test_gain_trim_and_limit():
    assert Kinematics(gain=0.8, trim=0.1).duties(0.5, 0.5) == pytest.approx((0.35, 0.45))
    assert Kinematics(gain=2, limit=0.8).duties(0.25, 0.5) == pytest.approx((0.4, 0.8))
    assert Kinematics().as_modelled(0.2, 0.3) == pytest.approx((0.17, 0.33))
    for wrong in ({"gain": 10}, {"trim": math.nan}, {"radius": "0,03"}):
        with pytest.raises(UserError, match=next(iter(wrong))):
            Kinematics(**wrong).checked()


def test_an_encoder_that_starts_anywhere_and_restarts():
    encoder = Encoder()
    for step in range(60):
        encoder.add(step / 30, 5 * step / 30 + (1700 if step < 30 else -80))
    assert (encoder.rate, encoder.angle) == pytest.approx((5, 5 * 58 / 30))


@pytest.mark.parametrize("size", [(48, 64), (60, 80), (120, 160)])
def test_the_robot_sees_what_the_simulator_does(size):
    frame = started(size=(480, 640)).observe(np.arange(1))[0]
    assert abs(decode(encode_picture(frame, "jpeg"), size).astype(int) - area_resize(frame, size)).mean() < 1.2
    assert abs(decode(plain(255, 0, 0), size) - np.array([255, 0, 0])).max() <= 2
    with pytest.raises(BadFrameError):
        decode(b"", size)


def test_the_driver_is_told_the_time_between_the_frames_that_it_used(tmp_path):
    pilot = Pilot(Model(toy_driver(tmp_path / "a.onnx")), Kinematics(), 1)
    for stamp in (7, 7.02, 7.1):
        pilot.steer(GOOD, stamp)
    assert pilot.lane == pytest.approx([0.08, 2])


def test_a_roll_by_hand_gives_the_radius_and_moves_nothing(tmp_path):
    bench = Bench(tmp_path, Measuring(Kinematics(), 1))
    for radius in (0.1, 0.033):  # the first is a slip of the user's
        assert bench.go() == STOP
        bench.rate = 1 / radius / 2
        bench.wait(2)
        bench.rate = 0
        assert bench.go() == STOP
    assert bench.program.kinematics.radius == pytest.approx(0.033)
    bench.go()
    assert bench.wait(1) == (0.2, 0.2)


@pytest.mark.parametrize("command", [["export"], ["drive", "--robot", "a"], ["replay", "."]])
def test_a_driver_for_another_world_is_refused(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="racing world"):
        main([command[0], str(toy_driver(tmp_path / "a.onnx", "racing")), *command[1:]])
    assert not (tmp_path / "runs").exists()


def test_the_exported_folder_stands_alone(smoke_run, tmp_path):
    folder = anylane.export(smoke_run, out=tmp_path / "robot é")
    for source in folder.glob("onboard/*.py"):
        ast.parse(source.read_bytes(), feature_version=(3, 8))
        assert "from anylane" not in source.read_text()
    code = "import sys, onboard.relay; assert not {'numpy', 'PIL', 'onnxruntime', 'anylane'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    assert b"--speed-scale" in subprocess.check_output([sys.executable, "-m", "onboard.drive", "-h"], cwd=folder)
    assert (folder / "driver.onnx").read_bytes() == smoke_run.driver_file.read_bytes()
    assert {"Dockerfile", "README.md", "requirements.txt"} < {each.name for each in folder.iterdir()}
