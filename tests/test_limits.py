"""Past a limit comes a quick refusal, before memory or disk is spent."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import RING_YAML, write_study

import anylane

STORED = Path(__file__).with_name("stored")
FILES = {
    "aliases": "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    "merges": "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
    "itself": "&a [*a]",
    "nesting": "[" * 100_000,
    "bytes": RING_YAML + "#" * 2**20,
    "tiles": f"tile_size: 0.585\ntiles: [&row [{'grass, ' * 129}], *row]",
    "objects": RING_YAML + f"objects: [&a {{kind: cone, pos: [1, 1]}}, {'*a, ' * 2000}]",
}
ROAD = """<OpenDRIVE><road length="301000"><planView><geometry/></planView>
<lanes><laneSection><right><lane type="driving"/></right></laneSection></lanes></road></OpenDRIVE>"""
BEYOND = {
    **{f"make('Duckie', map='{name}.yaml')": "at most" if name == "objects" else "the limit of" for name in FILES},
    "make('Town', town='long.xodr')": "the limit is 300",
    "make('Lane', 2**16 + 1)": "from 1 to 65536",
    "make('Racing', size=(96, 1921))": "from 8 to 1920",
    "make('Duckie', 2**14, map='ring.yaml', size=(1440, 1920))": "a batch of 16,384 frames needs 271.8 GB",
    "anylane.study('study.yaml')": "the limit of 10000 runs",
    "anylane.train(perception={'batch': 4096, 'frame_size': (480, 640), 'channels': [1024]})": "GB of memory",
    "anylane.train('racing-dqn', preset='thesis', control={'replay': 10**7, 'steps': 10**7}, "
    "perception={'method': 'colour'})": "211.7 GB of memory",
    "anylane.collect(scenes=10**8, size=(1440, 1920))": "1,000,000 shards",
    "anylane.Dataset('packed').read('train', 0)": "damaged",
}
UNDER_CAPS = """
import json, resource, sys, anylane, gymnasium, psutil
import anylane.studies.pipeline, anylane.worlds.town.world, anylane.worlds.racing.world, anylane.worlds.duckie.world
def make(name, count=1, **options):
    gymnasium.make_vec(f"anylane/{name}-v0", count, **options)
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for call in sys.argv[1:]:
    try:
        eval(call)
    except anylane.UserError as error:
        print(json.dumps([call, str(error)]))
"""


def test_refusals_come_under_a_cap_on_time_and_memory(tmp_path):
    for name, text in (FILES | {"ring": RING_YAML}).items():
        (tmp_path / f"{name}.yaml").write_text(text)
    (tmp_path / "long.xodr").write_text(ROAD)
    write_study(tmp_path, seeds=10_000, arms={"a": None, "b": {"options.gain": 1}})
    shutil.copytree(STORED / "dataset-v1", tmp_path / "packed")
    with zipfile.ZipFile(tmp_path / "packed" / "train-000000.npz", "a", zipfile.ZIP_DEFLATED) as shard:
        shard.writestr("more.npy", bytes(2**26))
    ended = subprocess.run([sys.executable, "-c", UNDER_CAPS, *BEYOND], cwd=tmp_path, text=True, capture_output=True)
    assert ended.returncode == 0, ended.stderr
    said = dict(map(json.loads, ended.stdout.splitlines()))
    assert {call: said.get(call) for call, words in BEYOND.items() if words not in said.get(call, "")} == {}
    assert not (tmp_path / "runs").exists()


@pytest.fixture
def small_disk(monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=30_000_000))


def test_a_training_that_the_disk_cannot_hold_is_not_begun(tmp_path, small_disk):
    with pytest.raises(anylane.UserError, match=r"needs 1.9 GB of disk .* 30 MB are free"):
        anylane.train("racing-dqn", out=tmp_path / "run")
    with pytest.raises(anylane.UserError, match=r"racing-dqn: training needs 1.9 GB of disk"):
        anylane.study("racing", out=tmp_path / "study")
    assert not list(tmp_path.iterdir())


def test_a_dataset_that_the_disk_cannot_hold_stops_at_its_first_shard(tmp_path, small_disk):
    with pytest.raises(anylane.UserError, match=r"the dataset needs .* of disk .* --resume"):
        anylane.collect(scenes=100_000, size=(24, 32), out=tmp_path, jobs=1)
    assert 1 <= len(list(tmp_path.glob("*.npz"))) <= 3


def test_a_shard_of_other_shapes_is_named(tmp_path):
    dataset = anylane.Dataset(shutil.copytree(STORED / "dataset-v1", tmp_path / "copy"))
    dataset.write("train", 0, dataset.read("train", 0) | {"labels": np.zeros((2, 15))})
    with pytest.raises(anylane.UserError, match=r"train-000000\.npz is damaged"):
        dataset.read("train", 0)
