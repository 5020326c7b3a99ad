"""The bridge against the type stubs of CARLA's wheel, which mypy ignores where they lie."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.acceptance
ROOT = Path(__file__).parents[2]


def test_the_bridge_uses_the_client_library_as_its_stubs_say(tmp_path):
    installed, stubs = Path(pytest.importorskip("carla").__file__).parent, tmp_path / "carla"
    stubs.mkdir()
    shutil.copy(installed / "command.pyi", stubs)
    shutil.copy(installed / "libcarla.pyi", stubs)
    (stubs / "__init__.pyi").write_text("from . import command as command\nfrom .libcarla import *\n")
    (planted := tmp_path / "planted.py").write_text("import carla\ncarla.Client('', 0).get_wrld()\n")
    files = [ROOT / "src/anylane/bridges/carla", ROOT / "src/anylane/worlds/town/roads/opendrive.py", planted]
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports", f"--cache-dir={tmp_path}/cache"]
    variables = os.environ | {"MYPYPATH": str(tmp_path)}
    said = subprocess.run(
        [sys.executable, "-m", "mypy", *options, *files], env=variables, capture_output=True, text=True
    )
    errors = [line for line in said.stdout.splitlines() if ": error:" in line and ".pyi:" not in line]
    assert len(errors) == 1, errors
    assert "get_wrld" in errors[0]
