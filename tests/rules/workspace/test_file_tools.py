from rules.workspace import step_diffs
from store.records import Change, Fidelity, FileChange, Source, Status, Step
from tests.rules.workspace.support import changes_of, final, tool

A = "/app/a.txt"
WRITE = tool("Write", file_path="a.txt", content="one\ntwo\none\n")


def edit(old, new, **more):
    return tool("Edit", file_path=A, old_string=old, new_string=new, **more)


def patch(*lines):
    return tool("apply_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def test_writes_and_edits():
    assert final(WRITE, edit("two", "2")) == {A: ("one\n2\none\n", "exact")}
    assert final(WRITE, edit("one", "1", replace_all=True)) == {A: ("1\ntwo\n1\n", "exact")}
    assert final(WRITE, edit("one", "1")) == {A: ("1\ntwo\none\n", "partial")}
    edits = [{"oldText": "two", "newText": "2"}, {"oldText": "2", "newText": "3"}]
    assert final(WRITE, tool("MultiEdit", path=A, edits=edits)) == {A: ("one\n3\none\n", "exact")}
    assert final(WRITE, tool("editor", command="insert", path=A, insert_line=1, new_str="x"))[A][0] == (
        "one\nx\ntwo\none\n"
    )
    assert final(WRITE, tool("delete_file", path=A)) == {}


def test_an_edit_may_be_nested_alone_or_in_a_list():
    one = {"old": "two", "new": "2"}
    for given in (one, [one]):
        assert final(WRITE, tool("StrReplaceFile", path=A, edit=given)) == {A: ("one\n2\none\n", "exact")}


def test_an_editor_that_creates_files_and_inserts_before_a_line():
    create = tool("editor", f"File created successfully at: {A}", path=A, new_text="one\ntwo\n")
    assert final(create) == {A: ("one\ntwo\n", "exact")}
    assert final(create, tool("editor", path=A, insert_line=2, new_text="x"))[A][0] == "one\nx\ntwo\n"


def test_a_rejected_edit_is_not_applied():
    for refusal in ({"status": Status.FAILED}, {"status": Status.UNKNOWN, "output": "Error: no match"}):
        assert len(changes_of(WRITE, edit("two", "2", **refusal))) == 1


def test_edits_to_an_unseen_file_are_fragments_with_diffs():
    changes = changes_of(edit("a\n", "b\n"), edit("c\n", "d\n"), edit("b\n", "e\n"))
    assert (changes[-1].content, changes[-1].fidelity) == ("e\n…\nd\n", "partial")
    assert changes[0].change is Change.MODIFIED
    for step, lines in ((1, ["-a", "+b"]), (2, ["-c", "+d"])):
        assert [line for line in step_diffs(changes, step)[0].lines() if line[0] in "+-"] == lines


def test_a_read_is_the_base_of_an_edit_but_no_change():
    (change,) = changes_of(tool("Read", "     1→one\n     2→two\n     3→\n", file_path=A), edit("two", "2"))
    assert (change.before, change.content, change.fidelity) == ("one\ntwo\n", "one\n2\n", "partial")


def test_patches():
    update = ["*** Update File: a.txt", "*** Move to: b.txt", "@@", " one", "-two", "+2"]
    assert final(WRITE, patch(*update, "*** Add File: c.txt", "+new")) == {
        "/app/b.txt": ("one\n2\none\n", "exact"),
        "/app/c.txt": ("new\n", "exact"),
    }
    assert final(WRITE, patch("*** Delete File: a.txt")) == {}
    diff = "git apply <<'EOF'\n--- a/a.txt\n+++ b/a.txt\n@@ -2 +2 @@\n-two\n+2\nEOF"
    assert final(WRITE, diff) == {A: ("one\n2\none\n", "partial")}


def test_recorded_changes_are_used_instead():
    recorded = FileChange(1, "/app/made.txt", Change.CREATED, "x", Fidelity.EXACT, recorded=True)
    steps = [
        Step(1, Source.AGENT, calls=[WRITE], changes=[recorded]),
        Step(2, Source.AGENT, calls=[WRITE], changes=[]),
    ]
    assert changes_of(*steps) == [recorded]


def test_a_subagent_listed_out_of_order_is_not_exact():
    assert final("ls", "ls", Step(3, Source.AGENT, calls=[WRITE], parent=1))[A][1] == "partial"
