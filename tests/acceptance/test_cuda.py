import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.acceptance


def test_cuda_compiles_the_functions_that_step_and_draw():
    python = Path(sys.prefix, "outside", "cuda", "bin", "python")
    lines_of_ptx = json.loads(subprocess.check_output([python, Path(__file__).with_name("cuda_probe.py")]))
    assert all(lines_of_ptx[name] > 1000 for name in ("step", "lane_step", "pixel", "race_step", "race_frame"))
