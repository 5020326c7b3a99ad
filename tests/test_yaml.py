import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from anylane.common.documents import parse_yaml
from anylane.common.errors import UserError

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "é", "b c"]), inner),
)


@given(PLAIN, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_what_is_written_is_read_however_it_was_saved(value, encoding, line_end, is_flow):
    text = yaml.safe_dump({"a": value, "again": value}, allow_unicode=True, default_flow_style=is_flow)
    assert parse_yaml(text.replace("\n", line_end).encode(encoding)) == {"a": value, "again": value}


@pytest.mark.parametrize("text", ["a:\t[1,\t2]", "a: [1, 2]\t# mine", "a: [1, 2] \t\r\n\t\r\n", "\t# mine\na: [1,2]\t"])
def test_tabs_may_separate(text):
    assert parse_yaml(text.encode("utf-16")) == parse_yaml(text) == {"a": [1, 2]}


def test_a_tab_that_indents_is_named():
    with pytest.raises(UserError, match="line 2: YAML takes spaces here, and no tab"):
        parse_yaml("a:\n\tb: 1")


@pytest.mark.parametrize("text", ["[0,05]", "[1,5, 2]", "[-1,5, 2,7]", "a: {b: [0, 0,3]}"])
def test_a_decimal_comma_in_a_list_is_refused(text):
    with pytest.raises(UserError, match="with a point"):
        parse_yaml(text)


@pytest.mark.parametrize("text", ["[1,5]", "[1,0,0, 0,1,0]", "[0.5,1, 2]", "[1,2,\n3,4]", "[[1,2], [3,4]]", "[a,1, b]"])
def test_a_list_may_go_without_spaces(text):
    assert parse_yaml(text) == yaml.safe_load(text)
