"""anylane as a stranger gets it: outside the checkout, without the extras, and in a folder that cannot be written."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.acceptance

ROOT = Path(__file__).parents[2]
# Permissions do not hold root, so the folder is mounted without the right to write.
READ_ONLY = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"']


def call(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def installed():
    """A new environment, with the wheel that was built from a repository's address."""
    with tempfile.TemporaryDirectory() as name:
        folder, pip = Path(name), [Path(name, "env", "bin", "python"), "-m", "pip"]
        shutil.copytree(ROOT / "src", folder / "clone" / "src", ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
            shutil.copy(ROOT / file, folder / "clone")
        for git in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
            call("git", *git.split(), cwd=folder / "clone")
        call(sys.executable, "-m", "venv", folder / "env")
        call(*pip, "wheel", "--no-deps", "--wheel-dir", folder, f"git+file://{folder}/clone")
        call(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", *folder.glob("*.whl"))
        yield folder


def test_the_wheel_holds_every_file(installed):
    source = installed / "clone" / "src"
    with zipfile.ZipFile(next(installed.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if name.startswith("anylane/")}
    assert held == {str(path.relative_to(source)) for path in (source / "anylane").rglob("*") if path.is_file()}


def test_it_trains_from_a_read_only_folder(installed, tmp_path):
    package = next(installed.glob("env/lib/*/site-packages/anylane"))
    if subprocess.run([*READ_ONLY, package, "true"], capture_output=True).returncode:
        pytest.skip("this machine gives no mount namespace")
    plain = {"PATH": os.defpath, "HOME": str(tmp_path)}
    call(*READ_ONLY, package, installed / "env/bin/anylane", "train", "--preset", "smoke", cwd=tmp_path, env=plain)
    assert len(list(tmp_path.glob("runs/*/driver.onnx"))) == 1


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("official", "train --on official"),
        ("box2d", "train racing --on official --randomization none"),
        ("carla", "train town --on official"),
        ("ray", "study algorithms --ray 127.0.0.1:9"),
    ],
)
def test_a_missing_extra_names_its_command(installed, tmp_path, extra, command):
    ended = subprocess.run([installed / "env/bin/anylane", *command.split()], cwd=tmp_path, capture_output=True)
    assert ended.returncode == 1
    assert f"make {extra}".encode() in ended.stderr
    assert not list(tmp_path.iterdir())
