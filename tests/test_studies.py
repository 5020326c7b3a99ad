import csv
import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import RING_YAML, wait_for, write_study

import anylane
from anylane.cli import main
from anylane.studies.cluster import _checked

TWO_ARMS = {"good": {}, "blind": {"options": {"gain": 0}}}


def jobs_in(folder):
    """Each finished job's folder, and when it was last written to."""
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("*/[!.]*")}


def rows_of(study, statistic, metric="completion_pct", condition="nominal"):
    return {
        row.arm: row
        for row in study.rows
        if (row.statistic, row.metric, row.condition) == (statistic, metric, condition)
    }


def test_recipes_share_stages_and_equal_what_train_writes(tmp_path, smoke_run):
    arms = {"all": {}, "visual": {"randomization": "visual"}, "dynamics": {"randomization": "dynamics"}}
    path = write_study(tmp_path, base={}, arms=arms, seeds=1)
    study = anylane.study(path, preset="smoke", out=tmp_path / "out")
    assert len(list(tmp_path.glob("out/stages/*"))) == 4
    alone = anylane.train(preset="smoke", randomization="visual", out=tmp_path / "alone")
    for arm, run in {"all": smoke_run, "visual": alone}.items():
        for file in run.folder.glob("[!.]*"):
            assert (study.runs[arm, 0] / file.name).read_bytes() == file.read_bytes(), file.name
    expected = anylane.evaluate(smoke_run, randomization="all", episodes=2).summary["offset_cm"]
    assert rows_of(study, "mean", "offset_cm", "randomized")["all"].value == expected

    before = jobs_in(study.folder)
    path = write_study(tmp_path, base={}, arms=arms | {"visual": {"control.width": 8}}, seeds=1)
    anylane.study(path, preset="smoke", out=study.folder)
    after = jobs_in(study.folder)
    assert before.items() <= after.items()
    new = sorted(path.name.partition("-")[0] for path in after.keys() - before.keys())
    assert new == ["control", "visual", "visual", "visual"]  # a controller, its run and two scores


def test_functions_are_trained_once_and_the_number_of_jobs_changes_nothing(tmp_path):
    path = write_study(tmp_path, arms=TWO_ARMS)
    one, two = (anylane.study(path, out=tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    for name in ("results.csv", "results.json", "results.md", "report.html"):
        assert (one.folder / name).read_bytes() == (two.folder / name).read_bytes()
    assert rows_of(one, "mean")["good"].value == 100
    assert "“good” has the best completion" in one.findings[1]

    moved = shutil.move(one.folder, tmp_path / "moved")
    before = jobs_in(moved)
    renamed = anylane.study(write_study(tmp_path, arms={"fine": {}}, conditions=["none"]), out=moved)
    assert (jobs_in(moved), rows_of(renamed, "mean", condition="none")["fine"].value) == (before, 100)
    extended = anylane.study(write_study(tmp_path, arms={"fine": {}}, seeds=1, conditions=["dynamics"]), out=moved)
    assert (len(jobs_in(moved)), rows_of(extended, "mean", condition="dynamics")["fine"].runs) == (5, 1)


def test_changed_code_or_data_trains_again(tmp_path):
    (gain := tmp_path / "data" / "deep" / "gain.txt").parent.mkdir(parents=True)
    (tmp_path / "ring.yaml").write_text(RING_YAML)
    arms = {
        "fitted": {"function": "pursuit:from_file", "options": {"folder": "$robot"}},
        "wanting": {"options.gain": "$x"},
    }
    path = write_study(tmp_path, seeds=1, arms=arms, conditions={"nominal": {"map": "ring.yaml"}})

    def run(text):
        gain.write_text(text)
        return anylane.study(path, out=tmp_path / "out", data={"robot": tmp_path / "data"})

    assert rows_of(run("0.75"), "mean")["fitted"].value > rows_of(study := run("0"), "mean")["fitted"].value
    assert study.caveats == ["The arm “wanting” was skipped: it needs --data x=PATH."]
    assert [cell.figure for cell in study.tables[0].rows["wanting"]] == ["skipped"]
    with (tmp_path / "pursuit.py").open("a") as code:
        code.write("# edited\n")
    assert len(jobs_in(run("0").folder)) == 3


def test_a_function_may_return_a_driver_file(tmp_path, smoke_run):
    arms = {"given": {"function": "pursuit:given_driver", "options": {"driver": "$run"}}}
    path = write_study(tmp_path, base={}, seeds=1, arms=arms, conditions={"nominal": {"town_seed": 7}})
    study = anylane.study(path, out=tmp_path / "out", data={"run": smoke_run})
    there, elsewhere = (anylane.evaluate(smoke_run, episodes=2, town_seed=each).summary for each in (7, None))
    assert rows_of(study, "mean", "offset_cm")["given"].value == there["offset_cm"] != elsewhere["offset_cm"]


def test_a_failed_run_is_named_everywhere_and_a_killed_worker_is_replaced(tmp_path, capsys):
    arms = {
        "shaky": {"options": {"fail_on": 1}},
        "unlucky": {"function": "pursuit:killed_once", "options.mark": str(tmp_path / "mark")},
    }
    with pytest.raises(SystemExit, match="1 failure"):
        main(["study", str(write_study(tmp_path, arms=arms)), "--out", str(out := tmp_path / "out")])
    texts = [capsys.readouterr().out, *((out / name).read_text() for name in ("report.html", "results.md"))]
    for text in texts:
        assert "“shaky”, seed 1, failed in training: RuntimeError: diverged" in text
        assert "only 1 of 2 runs" in text
    rows = list(csv.DictReader((out / "results.csv").read_text().splitlines()))
    assert [(row["arm"], row["seed"]) for row in rows if row["statistic"] == "failed"] == [("shaky", "1")]
    assert {(row["arm"], row["runs"]) for row in rows if row["statistic"] == "mean"} == {
        ("shaky", "1"),
        ("unlucky", "2"),
    }
    assert "pursuit.py" in json.loads((out / "results.json").read_bytes())["failures"][0]["details"]
    wait_for(lambda: not is_alive((tmp_path / "mark.copy").read_text()))


def test_a_policy_that_fails_one_test_keeps_its_training_and_the_others(tmp_path):
    arms, out = {"a": {"function": "pursuit:fears_speed"}}, tmp_path / "out"
    conditions = {"fast": "motor_speed=1.2", "nominal": "none"}
    study = anylane.study(write_study(tmp_path, seeds=[7], arms=arms, conditions=conditions), out=out)
    assert [(each.condition, each.reason[:17]) for each in study.failures] == [("fast", "ZeroDivisionError")]
    assert rows_of(study, "mean")["a"].value == 100
    assert "torch has the seed 7" in (study.runs["a", 7] / "printed.txt").read_text()
    before = jobs_in(out)
    assert not anylane.study(write_study(tmp_path, seeds=[7], arms=arms, conditions=["none"]), out=out).failures
    assert jobs_in(out) == before


def test_arms_that_differ_only_in_what_they_see_are_both_tested(tmp_path):
    arms = {"state": {}, "frames": {"observation": "canonical"}}
    study = anylane.study(write_study(tmp_path, seeds=1, arms=arms, conditions=["none"]), out=tmp_path / "out")
    assert [(each.arm, "“canonical”" in each.reason) for each in study.failures] == [("frames", True)]


def test_work_on_an_input_that_changed_meanwhile_is_not_kept(tmp_path):
    (tmp_path / "in.txt").write_text("first")
    arms = {"a": {"function": "pursuit:meddling", "options.file": "in.txt"}}
    study = anylane.study(write_study(tmp_path, seeds=1, arms=arms), out=tmp_path / "out")
    assert "in.txt changed while the study ran" in study.failures[0].reason
    assert not jobs_in(study.folder)


def is_alive(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_leaves_no_children_and_continues(tmp_path, blow):
    gate, waiting, out = tmp_path / "gate", tmp_path / "gate.waiting", tmp_path / "out"
    path = write_study(tmp_path, arms={"a": {"function": "pursuit:gated", "options.gate": str(gate)}})
    arguments = [sys.executable, "-m", "anylane", "study", path, "--out", out, "--jobs", "2"]
    command = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
    try:
        worker = wait_for(lambda: waiting.exists() and waiting.read_text().split())[0]
        finished = wait_for(lambda: jobs_in(out))
        command.send_signal(blow)
        assert "Traceback" not in command.communicate(timeout=60)[1]
    finally:
        command.kill()
    wait_for(lambda: not is_alive(worker))
    (tmp_path / "gate.open").touch()
    assert rows_of(anylane.study(path, out=out), "mean")["a"].runs == 2
    assert finished.items() < jobs_in(out).items()


def test_a_folder_that_is_no_study_or_is_in_use_is_refused(tmp_path):
    path = write_study(tmp_path, arms={"a": {}}, seeds=1, conditions=["none"])
    with pytest.raises(anylane.UserError, match="never overwritten"):
        anylane.study(path, out=tmp_path)
    out = anylane.study(path, out=tmp_path / "out").folder
    with FileLock(out / ".lock"), pytest.raises(anylane.UserError, match="another process"):
        anylane.study(path, out=out)


@pytest.mark.parametrize("address", ["local", "", "host", "ray://", "host:port"])
def test_no_address_can_make_ray_start_a_cluster(address):
    with pytest.raises(anylane.UserError, match="starts no cluster"):
        _checked(address)


def test_a_cluster_that_does_not_answer_is_refused():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(anylane.UserError, match="no Ray cluster answers"):
            _checked(f"127.0.0.1:{deaf.getsockname()[1]}")
