"""Checks that compile the kernels afresh."""

import os
import subprocess
import sys
from pathlib import Path

import at_the_limits
import pytest

pytestmark = pytest.mark.acceptance


def test_no_kernel_reaches_outside_an_array(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, at_the_limits.__file__], env=checked, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_freshly_compiled_and_cached_kernels_draw_the_same(tmp_path):
    code = "import helpers, zlib; w = helpers.started(64, randomization='all'); print(zlib.crc32(w.observe(w.all)))"
    options = {"cwd": Path(__file__).parents[1], "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", code], **options) for _ in range(2))
    assert fresh == cached
