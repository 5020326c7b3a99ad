"""Commands that can be stopped at any moment. Run as a script, it fills the disk under one of them."""

import errno
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

STUDY = {"seeds": 2, "episodes": 2, "base": {"preset": "smoke"}, "arms": ["lane", "pid"]}
COMMANDS = {
    # Long enough for checkpoints
    "train": "train --preset smoke --perception.frames 120000 --control.steps 60000 --resume",
    "collect": "collect --scenes 4000 --size 48 64 --resume",
    "study": "study study.yaml",
}


def start(name, out):
    (out.parent / "study.yaml").write_text(yaml.safe_dump(STUDY))
    command = [sys.executable, "-m", "anylane", *COMMANDS[name].split(), "--out", out.name]
    return subprocess.Popen(command, cwd=out.parent, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(name, out):
    said = (process := start(name, out)).communicate()[1]
    assert process.returncode == 0, said


def visible(out):
    return [path for path in out.rglob("*") if path.is_file() and "/." not in f"/{path.relative_to(out)}"]


def contents(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in visible(out)}


def finished_work(out):
    """With when it was written. All else is rewritten as work goes on, or made again in seconds."""
    kept = (path for path in visible(out) if path.suffix in (".npz", ".safetensors") or path.parent != out)
    return {path: path.stat().st_mtime_ns for path in kept if ".checkpoint" not in path.name}


def fill_disk_under(name, disk, copy):
    process, out = start(name, disk / "out"), disk / "out"
    while not finished_work(out) and process.poll() is None:
        time.sleep(0.02)
    try:
        with (disk / "ballast").open("wb", buffering=0) as ballast:
            while process.poll() is None:  # also what it frees
                try:
                    ballast.write(bytes(2**20))
                except OSError as error:
                    assert error.errno == errno.ENOSPC  # noqa: PT017
                    time.sleep(0.005)
    finally:
        said, kept = process.communicate()[1], finished_work(out)
    assert process.returncode == 1, said
    assert "Traceback" not in said
    assert "No space left" in said or "of disk" in said, said
    (disk / "ballast").unlink()
    finish(name, out)
    assert kept.items() <= finished_work(out).items()
    shutil.copytree(out, copy)


if __name__ == "__main__":
    fill_disk_under(sys.argv[1], *map(Path, sys.argv[2:]))
