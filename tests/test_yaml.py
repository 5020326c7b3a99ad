import yaml
from hypothesis import given
from hypothesis import strategies as st

from anylane.common.documents import parse_yaml

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "é", "b c"]), inner),
)


@given(PLAIN, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_what_is_written_is_read_however_it_was_saved(value, encoding, line_end, is_flow):
    text = yaml.safe_dump({"a": value, "again": value}, allow_unicode=True, default_flow_style=is_flow)
    assert parse_yaml(text.replace("\n", line_end).encode(encoding)) == {"a": value, "again": value}
