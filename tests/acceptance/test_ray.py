"""Studies on a real cluster of two Ray nodes, in a network that has nothing but loopback."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import RING_YAML, write_study

import anylane

pytestmark = pytest.mark.acceptance

# With processes of its own as well, so that nothing of Ray outlives the test
ISOLATED = ["unshare", "-rnpf", "--mount-proc", "--kill-child", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def write_studies(folder, gate, device):
    (folder / "data" / "deep").mkdir(parents=True)
    (folder / "data" / "deep" / "gain.txt").write_text("0.6")
    (folder / "data" / "fit.yaml").write_text("trim: 0.1")
    (folder / "ring.yaml").write_text(RING_YAML)
    conditions = {"ring": {"map": "ring.yaml"}, "randomized": "all"}
    recipes = {"all": {}, "fitted": {"randomization": "$robot/fit.yaml"}}
    base = {"preset": "smoke", "device": "cpu"}
    write_study(folder, base=base, seeds=1, arms=recipes, conditions=conditions).rename(folder / "recipes.yaml")
    functions = {
        "fitted": {"function": "pursuit:from_file", "options.folder": "$robot"},
        "shaky": {"options.fail_on": 1},
        "gated": {"function": "pursuit:gated", "options.gate": str(gate), "device": device},
    }
    write_study(folder, arms=functions, conditions=conditions).rename(folder / "functions.yaml")


@pytest.fixture(scope="module")
def on_cluster(tmp_path_factory):
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("this machine refuses a private network, without which Ray must not start")
    folder, here = tmp_path_factory.mktemp("cluster"), Path(__file__).parent
    write_studies(folder / "files", folder / "gate", "cuda")
    with tempfile.TemporaryDirectory() as home:  # short, since Ray keeps sockets there
        environment = os.environ | QUIET | {"HOME": home, "RAY_TMPDIR": home, "PYTHONPATH": str(here.parent)}
        command = [*ISOLATED, sys.executable, here / "ray_nodes.py", folder]
        said = subprocess.check_output(command, env=environment, timeout=600)
    return folder, json.loads(said.splitlines()[-1])


@pytest.mark.parametrize("name", ["recipes", "functions"])
def test_the_results_are_those_of_this_machine(on_cluster, tmp_path, name):
    folder, _ = on_cluster
    write_studies(tmp_path, folder / "gate", "cpu")
    local = anylane.study(tmp_path / f"{name}.yaml", data={"robot": tmp_path / "data"}, out=tmp_path / "out")
    for file in ("results.csv", "results.md"):
        assert (folder / name / file).read_bytes() == (local.folder / file).read_bytes()


def test_a_killed_worker_and_a_lost_node_cost_no_run_and_an_error_is_named(on_cluster):
    folder, seen = on_cluster
    assert len(set(seen["workers"])) == 2
    assert seen["statuses"] == {"recipes": 0, "functions": 1}
    failures = json.loads((folder / "functions" / "results.json").read_bytes())["failures"]
    assert [(each["arm"], each["seed"], each["reason"]) for each in failures] == [
        ("shaky", 1, "RuntimeError: diverged <b>badly</b>")
    ]


def test_only_the_arm_that_asks_for_a_gpu_gets_one(on_cluster):
    witnesses = on_cluster[0].glob("functions/runs/[!.]*/witness.json")
    with_gpu = sorted(
        path.parent.name.rpartition("-")[0] for path in witnesses if json.loads(path.read_bytes())["gpus"]
    )
    assert with_gpu == ["gated-seed0", "gated-seed1"]
