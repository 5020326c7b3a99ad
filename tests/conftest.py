import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import anylane
from anylane.worlds.town.roads.sources import CARLA_PYTHON

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    return anylane.train(preset="smoke", out=tmp_path_factory.mktemp("runs") / "smoke")


@pytest.fixture(scope="session")
def outside_data():
    """Measurements, frames, logs and calibrations, which are not part of the project."""
    if not (folder := Path(__file__).parents[2] / "shared" / "data").is_dir():
        pytest.skip("the outside data is not beside this checkout")
    return folder


@pytest.fixture
def reference_data(outside_data):
    """Of the official simulator."""
    return outside_data / "duckietown"


@pytest.fixture(scope="session", autouse=True)
def _own_towns(tmp_path_factory):
    """No test reads the user's cache, or fetches a town."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("ANYLANE_TOWNS", str(Path(__file__).parents[2] / "shared" / "data" / "towns"))
        yield


@pytest.fixture
def towns():
    """CARLA's, which are not part of the project."""
    if not (folder := Path(os.environ["ANYLANE_TOWNS"])).is_dir():
        pytest.skip("CARLA's towns are not beside this checkout")
    if not (find_spec("carla") or CARLA_PYTHON.exists()):
        pytest.skip("needs `make carla`")
    return folder
