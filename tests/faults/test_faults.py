"""Killed at any moment or out of disk, a command goes on to the result of one that was left alone."""

import itertools
import random
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import stoppable
from helpers import wait_for

pytestmark = pytest.mark.faults

KILLS = {"train": 10, "collect": 28, "study": 12}
ON_SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=128m disk "$0" && exec "$@"']


@pytest.fixture(scope="module", params=KILLS)
def undisturbed(request, tmp_path_factory):
    """A command's name, its files and its seconds."""
    out, began = tmp_path_factory.mktemp(request.param) / "out", time.monotonic()
    stoppable.finish(request.param, out)
    return request.param, stoppable.contents(out), time.monotonic() - began


def test_sigkill_loses_no_finished_work(undisturbed, tmp_path):
    (name, whole, seconds), rng = undisturbed, random.Random(0)
    folders, kills, kept = (tmp_path / str(number) for number in itertools.count()), 0, {}
    out = next(folders)
    while True:
        process = stoppable.start(name, out)
        with suppress(subprocess.TimeoutExpired):
            process.wait(rng.uniform(0, seconds) if kills < KILLS[name] else None)
        if process.poll() is None:
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            kills += 1
            wait_for(lambda children=children: not any(map(_is_alive, children)), 30)
        said = process.communicate()[1]
        assert kept.items() <= (kept := stoppable.finished_work(out)).items()
        if process.returncode >= 0:
            assert process.returncode == 0, said
            assert stoppable.contents(out) == whole
            if kills == KILLS[name]:
                break
            out, kept = next(folders), {}


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_full_disk_is_named_and_loses_none(undisturbed, tmp_path):
    (name, whole, _), disk = undisturbed, tmp_path / "disk"
    disk.mkdir()
    if subprocess.run([*ON_SMALL_DISK, disk, "true"], capture_output=True).returncode:
        pytest.skip("this machine gives no mount namespace")
    script = [sys.executable, stoppable.__file__, name, disk, tmp_path / "copy"]
    ended = subprocess.run([*ON_SMALL_DISK, disk, *script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert stoppable.contents(tmp_path / "copy") == whole


def test_of_two_at_once_one_does_the_work(undisturbed, tmp_path):
    name, whole, _ = undisturbed
    both = [stoppable.start(name, tmp_path / "out") for _ in range(2)]
    said = "".join(each.communicate()[1] for each in both)
    assert sorted(each.returncode for each in both) == [0, 1], said
    assert "Traceback" not in said
    assert stoppable.contents(tmp_path / "out") == whole
