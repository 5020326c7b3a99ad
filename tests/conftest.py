from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import anylane

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    return anylane.train(preset="smoke", out=tmp_path_factory.mktemp("runs") / "smoke")


@pytest.fixture
def reference_data():
    """Measurements of the official simulator, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data" / "duckietown"
    if not folder.is_dir():
        pytest.skip("the reference measurements are not beside this checkout")
    return folder
