from hypothesis import given
from hypothesis import strategies as st

from rules.workspace import FileDiff, difference, files_at, step_diffs, tree
from store.records import Change, Fidelity
from tests.rules.workspace.support import changes_of


def test_files_at_a_step():
    changes = changes_of("echo 1 > a", "echo 2 > a", "rm a")
    assert files_at(changes, 0) == {}
    assert [files_at(changes, step)["/app/a"].content for step in (1, 2, None)] == ["1\n", "2\n", None]
    assert [diff.lines() for diff in step_diffs(changes, 2)] == [["@@ -1,1 +1,1 @@", "-1", "+2"]]
    assert [diff.lines() for diff in step_diffs(changes, 3)] == [["@@ -1,1 +0,0 @@", "-2"]]


def test_the_tree_folds_single_folders():
    rows = tree(files_at(changes_of("touch a-b a/b/c/x a/b/c/y z; mkdir empty")))
    assert [(row.depth, row.name, row.file is not None) for row in rows] == [
        (0, "/app/", False),
        (1, "a/b/c/", False),
        (2, "x", True),
        (2, "y", True),
        (1, "a-b", True),
        (1, "empty/", True),
        (1, "z", True),
    ]


def test_two_workspaces_differ_where_content_does_or_may():
    first = changes_of(
        "echo 1 > same; echo 1 > differs; echo 1 > only; ls > unknown; sed -i s/a/b/ edited", "echo 2 > only"
    )
    second = changes_of("echo 1 > same; echo 2 > differs; ls > unknown; echo 1 > new; rm gone")
    assert [(diff.path[5:], diff.change) for diff in difference(first, None, second, None)] == [
        ("differs", "modified"),
        ("edited", "modified"),
        ("gone", "deleted"),
        ("new", "created"),
        ("only", "deleted"),
        ("unknown", "modified"),
    ]


LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "\x0c\n"]), max_size=30)


@given(LINES, LINES)
def test_hunks_lead_from_the_old_text_to_the_new(old, new):
    result, taken = [], 0
    for line in FileDiff("f", Change.MODIFIED, "".join(old), "".join(new), Fidelity.EXACT).lines():
        if line[0] == "@":
            start, count = map(int, line.split()[1][1:].split(","))
            result += old[taken : start - bool(count)]
            taken = start - bool(count)
        else:
            result += [line[1:] + "\n"] * (line[0] != "-")
            taken += line[0] != "+"
    assert result + old[taken:] == new
