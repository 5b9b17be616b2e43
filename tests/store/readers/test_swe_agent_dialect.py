from rules.settings import Settings
from tests.reviewing import review
from tests.store.readers.support import (
    calls,
    calls_of,
    read_steps,
    says,
)


def test_swe_agent_tools_are_not_shell(tmp_path):
    actions = (
        "open 'a b.py' 3",
        "edit 1:1\nx = 1 > 2\nend_of_edit",
        "str_replace_editor create /c --file_text 'x y'",
    )
    opened, edited, created = calls_of(
        read_steps(tmp_path, *(calls("act", {"raw_action": a}) for a in actions))
    )
    assert (opened.tool, opened.arguments["path"]) == ("open_file", "a b.py")
    assert (edited.tool, edited.arguments["path"], edited.command) == ("edit", "a b.py", None)
    assert [edited.arguments[key] for key in ("start_line", "end_line", "new")] == [1, 1, "x = 1 > 2\n"]
    assert [created.arguments[key] for key in ("command", "path", "file_text")] == ["create", "/c", "x y"]


def swe_agent_files(tmp_path, *turns):
    steps = [calls("act", {"raw_action": action}, output) for action, output in turns]
    trial = read_steps(tmp_path, *steps, says("Done."))
    return [(change.path, change.content) for change in review(trial, Settings()).files]


def test_swe_agent_edits_the_file_that_it_saw_whole(tmp_path):
    assert swe_agent_files(
        tmp_path,
        ("open a.py", "[File: /r/a.py (2 lines total)]\r\n1:x = 1\r\n2:y = 2\r\n"),
        ("open gone.py", "File gone.py not found"),
        ("edit 2:2\ny = 3\nend_of_edit", "File updated."),
        ("edit 1:1\nx = (\nend_of_edit", "Your proposed edit has introduced new syntax error(s)."),
        ("edit 'x = 1' 'x = 0'", "Replaced 1 occurrences."),
    ) == [("/r/a.py", "x = 1\ny = 3\n"), ("/r/a.py", "x = 0\ny = 3\n")]


def test_a_window_of_swe_agent_is_not_taken_for_the_file(tmp_path):
    assert swe_agent_files(
        tmp_path,
        ("open /a.py 8", "[File: /a.py (9 lines total)]\n(7 more lines above)\n8:x = 1\n9:y = 2\n"),
        ("edit 9:9\ny = 3\nend_of_edit", "File updated."),
        ("str_replace_editor view /b.py --view_range 8 9", "     8\tx = 1\n     9\ty = 2\n"),
        ("str_replace_editor str_replace /b.py --old_str 'y = 2' --new_str 'y = 4'", "Edited."),
    ) == [("/a.py", "y = 3\n"), ("/b.py", "y = 4")]


def test_swe_agent_inserts_at_the_end_unless_told_where(tmp_path):
    assert swe_agent_files(
        tmp_path,
        ("create /a.py", "[File: /a.py (1 lines total)]\n1:"),
        ("insert 'x = 1\ny = 2'", "[File: /a.py (2 lines total)]\n1:x = 1\n2:y = 2"),
        ("insert 'z = 3'", "[File: /a.py (3 lines total)]\n1:x = 1\n2:y = 2\n3:z = 3"),
    )[-1] == ("/a.py", "x = 1\ny = 2\nz = 3\n")
