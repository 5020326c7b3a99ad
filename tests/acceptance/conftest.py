import sys
from pathlib import Path

import pytest
from filelock import FileLock

import anylane


@pytest.fixture(scope="session")
def run(tmp_path_factory, worker_id):
    """The default driver, trained once for all the workers."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "default"
    with FileLock(folder.with_suffix(".lock")):
        return anylane.Run(folder) if folder.exists() else anylane.train(out=folder)


@pytest.fixture(scope="session")
def robot_python():
    if not (python := Path(sys.prefix, "outside", "robot", "bin", "python")).exists():
        pytest.skip("needs Python 3.8: install micromamba, and run `make acceptance`")
    return python
