import json
import math

import numpy as np
import pytest
import yaml
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import anylane
from anylane.cli import main
from anylane.common.errors import UserError
from anylane.onboard import topics
from anylane.onboard.measuring import Measuring
from anylane.onboard.senses import Senses
from anylane.onboard.wheels import Kinematics
from anylane.robot.body import Body
from anylane.robot.fitting import fit, speed_error
from anylane.robot.identify import centred
from anylane.robot.logs import read_log
from anylane.robot.response import respond
from anylane.worlds.duckie.world import DuckieWorld

NAMES = ("motor_speed", "dead_band", "motor_delay", "motor_time_constant", "trim", "wheel_distance")
ROBOTS = [
    dict(zip(NAMES, values, strict=True))
    for values in ((0.58, 0.1, 0.07, 0.3, 0.05, 0.215), (0.8, 0.17, 0.15, 0.15, -0.08, 0.4))
]


def record(path, robot, duties=None, kinematics=None, leave_out=()):
    """As from a laptop: the encoders' clock is a minute off, and messages come at uneven times and in bursts."""
    body, senses, program = Body(robot), Senses(), Measuring(Kinematics(), 0)
    rng, rows, now, next_ticks, next_command = np.random.default_rng(0), [], 0.0, 0.0, 0.2
    program.begin(senses, now)
    while not program.is_finished and now < (10 if duties else 100):
        if now >= next_command:
            body.duties, next_command = duties or program.duties(senses, now), now + rng.uniform(0.01, 0.04)
            rows.append((now, now, topics.WHEELS, body.duties))
        body.step()
        if (now := now + 0.01) >= next_ticks:
            next_ticks, heard = now + rng.uniform(0.015, 0.04), now + rng.exponential(0.02)
            for topic, encoder, count in zip(topics.TICKS, senses.encoders, body.ticks().tolist(), strict=True):
                encoder.add(now, count * math.tau / 135)
                rows.append(
                    (
                        max(heard, rows[-2][0] if rows[1:] else 0),
                        now + 60 + rng.normal(0, 0.002),
                        topic,
                        (count, 135, 1),
                    )
                )
    rows += [(now, None, topics.SETTINGS, [json.dumps(kinematics._asdict())])] if kinematics else []

    store, connections = get_typestore(Stores.ROS1_NOETIC), {}
    with Writer(path) as writer:
        for heard, stamp, topic, fields in (row for row in rows if row[2] not in leave_out):
            kind = topic.kind.replace("/", "/msg/")
            if topic not in connections:
                store.register(get_types_from_msg(topic.definition.split("=====")[0], kind))
                connections[topic] = writer.add_connection(f"/bot/{topic.name}", kind, typestore=store)
            if stamp is not None:
                time = store.types["builtin_interfaces/msg/Time"](*divmod(int((1000 + stamp) * 1e9), 10**9))
                fields = store.types["std_msgs/msg/Header"](0, time, ""), *fields
            writer.write(
                connections[topic], int((1000 + heard) * 1e9), store.serialize_ros1(store.types[kind](*fields), kind)
            )
    return path


@pytest.mark.parametrize("robot", ROBOTS)
def test_it_finds_a_simulated_robots_parameters(tmp_path, robot):
    result = anylane.identify(record(tmp_path / "a.bag", robot), out=tmp_path / "out")
    ranges = DuckieWorld(randomization=result.randomization_file).randomization
    for name, truth in robot.items():
        value, margin, is_determined = result.estimates[name]
        assert is_determined
        assert abs(value - truth) <= (1 / 30 if name == "motor_delay" else 0.1 * abs(truth)), name
        assert abs(value - truth) <= 2 * margin + 0.01 * (name == "motor_delay"), name
        low, high = ranges.overrides[name].span
        assert low < (0 if name == "trim" else truth) < high
    # The flags cancel the imbalance, which the ranges therefore leave out.
    duties = np.tile(Kinematics(**result.drive_flags).duties(0.45, 0.45), (300, 1))
    assert abs(respond(robot, duties)[1][-1]) < 0.15 * abs(respond(robot, np.full((300, 2), 0.45))[1][-1])
    assert result.report_file.read_text().count("<img") == 4


def test_the_ranges_hold_the_gain_that_drive_applies_once(tmp_path):
    robot = ROBOTS[0] | {"trim": 0}
    result = anylane.identify(record(tmp_path / "a.bag", robot, kinematics=Kinematics(gain=0.7)), out=tmp_path / "out")
    middles = {name: np.mean(each.span) for name, each in centred(result.estimates, 0.7).items()}
    assert yaml.safe_load(result.randomization_file.read_text())["motor_speed"]["uniform"] == pytest.approx(
        centred(result.estimates, 0.7)["motor_speed"].values
    )
    duties = np.tile((0.3, 0.5), (300, 1))
    assert np.array(respond(middles, duties))[:, -1] == pytest.approx(
        np.array(respond(robot, 0.7 * duties))[:, -1], 0.03
    )


def test_it_says_what_a_steady_straight_line_cannot_determine(tmp_path, capsys):
    main(["identify", str(record(tmp_path / "<b>.bag", ROBOTS[0], (0.4, 0.4))), "--out", str(tmp_path / "out")])
    printed, written = capsys.readouterr().out, yaml.safe_load((tmp_path / "out" / "randomization.yaml").read_text())
    for words in ("Dead band", "Virtual wheel base", "Trim"):
        assert f"{words}: the log cannot determine it" in printed
    assert not {"dead_band", "wheel_distance"} & set(written)
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text()


def test_logs_that_cannot_be_used_are_named(tmp_path):
    whole = record(tmp_path / "still.bag", {}, (0.0, 0.0))
    (cut := tmp_path / "cut.bag").write_bytes(whole.read_bytes()[:9000])
    deaf = record(tmp_path / "deaf.bag", {}, (0.4, 0.4), leave_out=topics.TICKS[1:])
    for file, words in ((whole, "never turn"), (cut, "cannot be read"), (deaf, "no right_wheel"), (tmp_path / "x", "")):
        with pytest.raises(UserError, match=f"{file.name}: .*{words}"):
            anylane.identify(file, out=tmp_path / "out")
    with pytest.raises(UserError, match=r"cut\.bag: .*cannot be read"):  # the first in its folder
        anylane.identify(tmp_path, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_fitted_on_three_real_logs_it_halves_the_error_on_the_fourth(outside_data):
    logs, squares = [read_log(file) for file in sorted(outside_data.glob("robot-logs/*.bag"))], np.zeros(2)
    for log in logs:
        values = {name: each.value for name, each in fit([other for other in logs if other is not log]).items()}
        errors = np.array([speed_error(values, [log]), speed_error({}, [log])])
        assert errors[0] < 0.8 * errors[1]
        squares += log.is_used.sum() * errors**2
    assert math.sqrt(squares[0] / squares[1]) <= 0.5
