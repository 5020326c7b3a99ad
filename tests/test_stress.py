import json
import shlex

import numpy as np
import pytest
from helpers import pursue

import anylane
from anylane.cli import main
from anylane.randomization.distributions import choice, log_uniform, normal, uniform
from anylane.randomization.settings import Randomization
from anylane.runs.resolve import resolve
from anylane.sweeps.ruler import DOWN, UP, Ruler
from anylane.sweeps.search import Sweep
from anylane.sweeps.widen import widen
from anylane.worlds.duckie.parameters import PARAMETERS

DECLARED = {parameter.name: parameter for parameter in PARAMETERS}
NONE = Randomization(PARAMETERS)


def test_headroom_by_hand():
    assert Ruler(DECLARED["motor_speed"], UP).headroom(0.9) == pytest.approx(1)
    assert Ruler(DECLARED["motor_speed"], DOWN).headroom(0.55) == pytest.approx(-0.25)
    assert Ruler(DECLARED["focal_length"], UP).headroom(420 * 420 / 235) == pytest.approx(1)


def test_every_ladder_climbs_from_the_nominal_value_past_the_usual_range():
    for parameter in PARAMETERS:
        rulers = [Ruler(parameter, side) for side in (DOWN, UP)]
        assert any(ruler.ladder() for ruler in rulers), parameter.name
        for ruler in rulers:
            values = [parameter.nominal, *ruler.ladder()]
            assert (ruler.side * np.diff(values) > 0).all(), parameter.name
            assert ruler.headroom(values[-1]) >= 0
            parameter.check(choice(*values))


def test_it_finds_a_failure_whose_value_is_known(tmp_path):
    def panics_above_its_top_speed(state):
        return 1.0 if state[3] > 0.62 else pursue(state)

    names = ["glare", "start_offset", "Motor-Speed"]
    result = anylane.stress(panics_above_its_top_speed, parameters=names, observation="state", episodes=4, out=tmp_path)
    speed = result.failures[0]
    assert (speed.parameter, speed.side, result.unstressed_completion_pct) == ("motor_speed", UP, 100)
    assert 0.6 <= speed.holds_at < speed.fails_at <= min(0.7, speed.holds_at + 0.021)
    left = next(sweep for sweep in result.failures if (sweep.parameter, sweep.side) == ("start_offset", DOWN))
    assert left.fails_at == -0.15  # the lane's limit
    assert [(sweep.holds_at, sweep.fails_at) for sweep in result.sweeps if sweep.parameter == "glare"] == [(3, None)]
    assert [frame.shape for frame in speed.frames][-1] == (120, 160, 3)
    assert json.loads((tmp_path / "stress.json").read_bytes())["sweeps"][0]["fails_at"] == speed.fails_at
    assert result.finding in result.report_file.read_text()
    assert NONE.overlay(result.randomization_file).overrides["motor_speed"].span[1] > speed.fails_at


def test_the_command_gives_the_same_on_any_number_of_processes(smoke_run, tmp_path, capsys):
    flags = ["--parameter", "start", "--parameter", "flicker", "--episodes", "2"]
    for jobs in "12":
        main(["stress", str(smoke_run.folder), *flags, "--jobs", jobs, "--out", str(tmp_path / f"a {jobs}")])
    for name in ("stress.json", "randomization.yaml", "report.html"):
        assert (tmp_path / "a 1" / name).read_bytes() == (tmp_path / "a 2" / name).read_bytes()
    printed = capsys.readouterr().out
    assert "Train it further first" in printed
    _, _, _, recipe, _, ranges = shlex.split(printed.splitlines()[-1])
    assert resolve(recipe, None, {"randomization": ranges}, None).ranges.changes()


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        (uniform(0, 1), 2, uniform(0, 2)),
        (uniform(0, 1), 0.5, uniform(0, 1)),
        (normal(1, 0.1, chance=0.5), 0, normal(1, 0.5, chance=0.5)),
        (log_uniform(1, 2), 0.5, log_uniform(0.5, 2)),
        (log_uniform(1, 2), 0, uniform(0, 2)),
    ],
)
def test_a_range_widens_in_its_own_kind(before, value, after):
    assert before.reaching(value) == after


@pytest.mark.parametrize("trained", ["none", "all"])
def test_any_weakness_gives_a_file_that_trains(tmp_path, trained):
    for parameter in PARAMETERS:
        rulers = [ruler for side in (DOWN, UP) if (ruler := Ruler(parameter, side)).ladder()]
        sweeps = [
            Sweep(parameter.name, ruler.side, [], 0, ruler.value(0.2), ruler.headroom(ruler.value(0.2)))
            for ruler in rulers
        ]
        (path := tmp_path / "wider.yaml").write_text(widen(sweeps, NONE.overlay(trained)).as_yaml())
        (ranges := NONE.overlay([trained, path])).check_effect()
        low, high = ranges.distribution(parameter).span
        assert all(low - 1e-9 <= sweep.fails_at <= high + 1e-9 for sweep in sweeps), parameter.name


def test_a_failure_inside_the_training_range_is_drawn_more_often_and_a_distant_one_is_left():
    sweeps = [Sweep("tape_wear", UP, [], 0.1, 0.2, -0.6), Sweep("haze", UP, [], 0.7, 0.8, 5.7)]
    assert widen(sweeps, NONE.overlay("all")).ranges == {"tape_wear": uniform(0, 0.5, chance=0.7)}


def test_a_failure_that_no_range_can_mend_is_named_and_a_weak_strength_is_raised():
    sweeps = [Sweep("camera_pitch", UP, [], 0.34, 0.36, -0.23)]
    covered = widen(sweeps, NONE.overlay("all"))
    assert not covered
    assert "camera_pitch fails inside its training range" in covered.as_yaml()
    assert widen(sweeps, NONE.overlay(["all", "strength=0.3"])).as_yaml().endswith("\nstrength: 1\n")
