import sys
from pathlib import Path

import pytest

import anylane


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    return anylane.train(out=tmp_path_factory.mktemp("default") / "run")


@pytest.fixture(scope="session")
def robot_python():
    if not (python := Path(sys.prefix, "outside", "robot", "bin", "python")).exists():
        pytest.skip("needs Python 3.8: install micromamba, and run `make acceptance`")
    return python
