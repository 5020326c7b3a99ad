import os
import subprocess
import sys

import at_the_limits
import pytest

pytestmark = pytest.mark.acceptance


def test_no_kernel_reaches_outside_an_array(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, at_the_limits.__file__], env=checked, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
