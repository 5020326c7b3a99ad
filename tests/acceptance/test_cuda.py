"""The CUDA back end, as far as it can be checked without a GPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.acceptance


def probe(is_simulated):
    tests = Path(__file__).parents[1]
    variables = os.environ | {"NUMBA_ENABLE_CUDASIM": str(int(is_simulated)), "PYTHONPATH": str(tests)}
    command = [sys.executable, "-W", "ignore::RuntimeWarning", tests / "acceptance" / "cuda_probe.py"]
    return json.loads(subprocess.check_output(command, env=variables))


def test_every_kernel_compiles_to_ptx():
    lines_of_ptx = probe(is_simulated=False)
    assert len(lines_of_ptx) == 13
    assert min(lines_of_ptx.values()) > 200


def test_the_simulated_gpu_steps_and_draws_as_the_cpu_does():
    for world, found in probe(is_simulated=True).items():
        assert max(found.values()) < 5e-3, (world, found)
