import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from runner.harness.inside.content import meaning
from runner.harness.inside.markers import FormatError, is_refused, stated_changes

names = st.text("abc", min_size=1, max_size=3)
scalars = st.integers() | st.booleans() | st.none() | names | st.sampled_from(["1.4.0", "8080", "true"])
mappings = st.recursive(
    st.dictionaries(names, scalars, min_size=1),
    lambda inner: st.dictionaries(names, scalars | inner, min_size=1),
    max_leaves=4,
)


@given(mappings, st.integers(2, 6))
def test_yaml_is_read_as_a_real_parser_writes_it(value, indent):
    assert json.loads(meaning("a.yaml", yaml.safe_dump(value, indent=indent, explicit_start=True))) == value


@pytest.mark.parametrize("text", ["a:\n\tb: 1", "a 1\nb: 2", "a: 1\n  b: 2", "a:\n    b: 1\n  c: 2"])
def test_malformed_yaml_is_refused_as_a_real_parser_refuses_it(text):
    with pytest.raises(yaml.YAMLError):
        yaml.safe_load(text)
    with pytest.raises(ValueError):
        meaning("a.yaml", text)


@given(st.dictionaries(names, st.none() | st.text("a<>#é \n").map("{}\n".format), min_size=1))
def test_markers_carry_content_unchanged(changes):
    reply = "Some words first.\n".join(
        f"<<DELETE {path}>>\n" if text is None else f"<<WRITE {path}>>\n{text}<<END>>\n"
        for path, text in changes.items()
    )
    assert stated_changes(reply) == changes


def test_a_file_left_open_does_not_swallow_the_next():
    with pytest.raises(FormatError, match="WRITE a"):
        stated_changes("<<WRITE a>>\n1\n<<WRITE b>>\n2\n<<END>>")


def test_paths_that_leave_the_workspace_are_refused():
    assert all(map(is_refused, ["/etc/passwd", "../x", "a/../../x", ".", ".git/config", "a/.git/x", "a\0"]))
    assert not any(map(is_refused, ["a", "./a", "a/../b", "..a", ".gitignore"]))
