"""Driving over real ROS 1, on loopback or between two network namespaces of the test's own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest
from ros_bench import Bench, Process, commands
from toy_drivers import toy_driver

import anylane

INSTALL = "needs ROS 1: sudo apt-get install python3-rosmaster python3-rospy python3-rosbag python3-rostopic; make ros"
pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.skipif(not (shutil.which("rosmaster") and find_spec("rospy")), reason=INSTALL),
]
DEADLINE = 0.3
# The toy's (1, 0.5), at half speed, a gain of 0.8 and a trim of 0.1
DUTIES = pytest.approx([0.35, 0.225], abs=0.01)
FAULT = """
def decode(*given, whole=decode):
    frame = whole(*given)
    return 1 / 0 if 20 < frame[0, 0, 0] < 100 else frame
"""


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """With a fault that raises an exception on an odd frame."""
    folder = anylane.export(toy_driver(tmp_path_factory.mktemp("toy") / "a.onnx"), out=tmp_path_factory.mktemp("out"))
    with (folder / "onboard" / "pilot.py").open("a") as file:
        file.write(FAULT)
    return folder


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


def moving(bench, toy, **driver_options):
    hand, relay = bench.hand("bot", "camera"), bench.exported(sys.executable, toy, "relay", "--robot", "bot")
    driver = bench.exported(
        sys.executable, toy, "drive", "--robot", "bot", "--out", bench.home / "log", **driver_options
    )
    driver.says("Ready")
    assert not any(any(each[1:]) for each in commands(hand))
    hand.tell("go")
    hand.until(lambda: len(commands(hand)) > 10 and commands(hand)[-1][1:] == DUTIES)
    return hand, relay, driver


def assert_stops(hand, since, seconds=1.5):
    time.sleep(seconds)
    sent = commands(hand)
    last = max(place for place, each in enumerate(sent) if any(each[1:]))
    print(f"zeros after {sent[last + 1][0] - since:.3f} s")
    assert sent[last + 1][0] - since <= DEADLINE


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("halt", "told to stop"),
        ("dark", "no frames"),
        ("damaged", "cannot be decoded"),
        ("black", "finite"),
        ("emergency", "emergency"),
        ("odd", "ZeroDivisionError"),
    ],
)
def test_what_the_robot_says_stops_it_for_good(bench, toy, word, said):
    hand, _, driver = moving(bench, toy)
    assert_stops(hand, since := hand.tell(word))
    driver.says(said)
    hand.tell("good\nrelease")
    assert_stops(hand, since, 0.5)


@pytest.mark.parametrize(
    ("victim", "name"),
    [
        *(("driver", name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGKILL", "SIGSTOP")),
        *(("relay", name) for name in ("SIGTERM", "SIGKILL")),
    ],
)
def test_signals_stop_it(bench, toy, victim, name):
    hand, relay, driver = moving(bench, toy)
    since, process = time.monotonic(), {"driver": driver, "relay": relay}[victim]
    process.popen.send_signal(getattr(signal, name))
    assert_stops(hand, since)
    if name == "SIGSTOP":
        process.popen.send_signal(signal.SIGCONT)
        assert_stops(hand, since, 0.5)
    elif victim == "driver" and name != "SIGKILL":
        assert driver.end(None) == 0
        assert json.loads((bench.home / "log" / "drive.json").read_text())["frames_per_s"] > 15


@pytest.mark.parametrize("word", ["halt", "emergency"])
def test_a_stop_just_after_the_relays_death_stops_it(bench, toy, word):
    hand, relay, _ = moving(bench, toy)
    relay.end(signal.SIGKILL)
    assert_stops(hand, hand.tell(word))


def test_a_cut_link_stops_it_and_what_was_held_up_does_not_start_it(toy, tmp_path):
    if subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("this machine refuses a network namespace")
    holders = [Process(["unshare", "--net", "sh", "-c", "echo up; exec cat"]) for _ in range(2)]
    for holder in holders:
        holder.says("up")
    robot, laptop = (["nsenter", "--net", "--target", str(each.popen.pid)] for each in holders)

    def ip(side, line):
        subprocess.run([*side, "ip", *line.split()], check=True)

    try:
        ip(robot, f"link add name wire type veth peer name wire netns {holders[1].popen.pid}")
        for number, side in enumerate((robot, laptop), 1):
            for line in (f"address add 192.0.2.{number}/24 dev wire", "link set wire up", "link set lo up"):
                ip(side, line)
        with Bench(tmp_path, robot, "192.0.2.1") as bench:
            hand, _, driver = moving(bench, toy, prefix=laptop, environment={"ROS_IP": "192.0.2.2"})
            since = time.monotonic()
            ip(laptop, "link set wire down")
            assert_stops(hand, since)
            ip(laptop, "link set wire up")
            driver.says("Ready", 2)
            assert_stops(hand, since, 0.5)
    finally:
        for holder in holders:
            holder.end()


def test_it_moves_neither_without_a_relay_nor_on_a_go_from_before(bench, toy):
    (hand := bench.hand("bot", "camera")).tell("go")
    (latching := bench.hand("bot", environment={"LATCH": "1"})).tell("go")
    (driver := bench.anylane("drive", toy, "--robot", "bot")).says("no relay")
    hand.tell("go")
    bench.anylane("relay", "--robot", "bot")
    driver.says("Ready")
    assert driver.end() == 0
    latching.popen.send_signal(signal.SIGSTOP)  # so that its old word arrives late
    bench.anylane("drive", toy, "--robot", "bot").says("Ready")
    latching.popen.send_signal(signal.SIGCONT)
    time.sleep(1.5)
    assert not any(any(each[1:]) for each in commands(hand))


def test_keys(bench, toy):
    hand, (keyboard, terminal) = bench.hand("bot", "camera"), os.openpty()
    bench.anylane("relay", "--robot", "bot")
    driver = bench.anylane("drive", toy, "--robot", "bot", stdin=terminal, prefix=["setsid", "--ctty"])
    driver.says("Ready")
    os.write(keyboard, b"g")
    hand.until(lambda: any(each[1:] == DUTIES for each in commands(hand)))
    os.write(keyboard, b" ")
    assert_stops(hand, time.monotonic(), 0.5)
    os.write(keyboard, b"q")
    assert driver.end(None) == 0


def test_a_missing_master_and_a_name_in_use_are_named(bench, toy):
    bench.hand("bot", "camera")
    (virtual := bench.anylane("virtual-robot", "--robot", "bot")).says("already the camera of bot")
    assert virtual.end(None) == 1
    bench.close()
    bench.anylane("drive", toy, "--robot", "bot").says("no ROS master answers")


def test_measuring_the_virtual_robot_finds_it(bench):
    robot = {"motor_speed": 0.7, "dead_band": 0.12, "motor_time_constant": 0.3, "trim": 0.06, "wheel_distance": 0.215}
    (file := bench.home / "robot.yaml").write_text(json.dumps(robot | {"motor_delay": 0.07}))
    bench.anylane("virtual-robot", "--randomization", file)
    bench.anylane("relay", "--robot", "virtual")
    hand = bench.hand("virtual")
    driver = bench.anylane("drive", "--robot", "virtual", "--measure", "--distance", "1.04", "--out", "log")
    for prompt, words in (("tape measure", ["go"]), ("by hand", ["roll", "go"]), ("radius is 0.031", ["go"])):
        driver.says(prompt)
        for word in words:
            hand.tell(word)
            time.sleep(1.5)
    assert driver.end(None, 90) == 0
    found = anylane.identify(bench.home / "log" / "drive.bag", out=bench.home / "out").estimates
    assert {name: found[name].value for name in robot} == pytest.approx(robot, rel=0.1)
    assert found["motor_delay"].value == pytest.approx(0.07, abs=1 / 30)


def test_a_recorded_drive_replays(bench, run):
    bench.anylane("virtual-robot")
    bench.anylane("relay", "--robot", "virtual")
    hand, driver = (
        bench.hand("virtual"),
        bench.anylane("drive", run.folder, "--robot", "virtual", "--record", "--out", "log"),
    )
    driver.says("Ready")
    hand.tell("go")
    time.sleep(4)
    assert driver.end(signal.SIGINT) == 0
    result = anylane.replay(run, bench.home / "log" / "drive.bag", out=bench.home / "out")
    assert len(result.frames) > 90
    assert result.unfamiliar_share < 0.05


def test_the_exported_folder_drives_the_virtual_robot_for_five_minutes(bench, run, robot_python):
    folder = anylane.export(run, out=bench.home / "export")
    virtual = bench.anylane("virtual-robot", "--seconds", 300, "--json", "--randomization", "trim=0.05")
    bench.exported(robot_python, folder, "relay", "--robot", "virtual")
    hand, driver = bench.hand("virtual"), bench.exported(robot_python, folder, "drive", "--robot", "virtual")
    driver.says("Ready")
    hand.tell("go")
    assert virtual.end(None, 330) == 0
    driver.end()
    trip, figures = json.loads(virtual.lines[-1]), json.loads(next(folder.glob("runs/*/drive.json")).read_text())
    print(trip, figures)
    assert trip["distance_m"] >= 70
    assert trip["lane_exits"] == figures["resets"] == 0
    assert figures["distance_m"] == pytest.approx(trip["distance_m"], rel=0.05)
    assert figures["frames_per_s"] == pytest.approx(27, rel=0.1)
