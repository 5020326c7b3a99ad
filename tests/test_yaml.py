import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from anylane.common.files import parse_yaml

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "é", "b c"]), inner),
)
BEYOND = {
    "aliases": "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    "merges": "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
    "itself": "&a [*a]",
    "nesting": "[" * 100_000,
}


@given(PLAIN, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_what_is_written_is_read_however_it_was_saved(value, encoding, line_end, is_flow):
    text = yaml.safe_dump({"a": value, "again": value}, allow_unicode=True, default_flow_style=is_flow)
    assert parse_yaml(text.replace("\n", line_end).encode(encoding)) == {"a": value, "again": value}


@pytest.mark.parametrize("name", BEYOND)
def test_past_the_limits_it_refuses_under_a_cap_on_time_and_memory(name):
    code = """
import resource, sys
from anylane.common.files import parse_yaml
import psutil
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**28,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
parse_yaml(sys.stdin.read())
"""
    ended = subprocess.run([sys.executable, "-c", code], input=BEYOND[name], text=True, capture_output=True)
    assert "the limit of" in ended.stderr.splitlines()[-1]
