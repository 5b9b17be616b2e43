from rules.workspace.history import MAX_OLD_VERSIONS
from rules.workspace.text import MAX_TEXT
from tests.rules.workspace.support import changes_of, tool


def test_a_big_file_edited_often_keeps_its_latest_version_and_a_bounded_past():
    filler = "x" * 200_000
    edits = [tool("edit", path="a", old=f"<{n}>", new=f"<{n + 1}>") for n in range(1000)]
    changes = changes_of(tool("write", path="a", content="<0>" + filler), *edits)
    assert (changes[-1].content, changes[-1].fidelity) == ("<1000>" + filler, "exact")
    assert sum(len(change.content or "") for change in changes[:-1]) <= MAX_OLD_VERSIONS
    assert (changes[-2].fidelity, changes[-2].note[:8]) == ("unknown", "not kept")


def test_a_file_that_doubles_is_given_up():
    changes = changes_of("echo x > a", *["cat a a > b; cat b b > a"] * 40)
    assert max(len(change.content or "") for change in changes) <= MAX_TEXT
    assert changes[-1].fidelity == "unknown"


def test_a_folder_that_doubles_stops_the_rebuilding_and_says_so():
    double = "mkdir t; cp -r d t/x; cp -r d t/y; rm -r d; mv t d"
    changes = changes_of("mkdir d; echo x > d/a.txt", *[double] * 40)
    assert "rebuilding stopped" in changes[-1].note
