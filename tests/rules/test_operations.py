import pytest

from rules.calls import operations as op
from rules.calls.classified import classify_calls
from rules.calls.patches import Replacement
from rules.settings import Settings
from store.readers.calls import new_call
from store.records import Call, Job, Source, Status, Step, Trial

PATCH = "*** Begin Patch\n*** Delete File: a\n*** End Patch"
EDIT = op.EditFile("a", [Replacement("x", "y")], expands_tabs=False)


def classified(*calls, briefing=""):
    steps = [Step(1, Source.USER, briefing), Step(2, Source.AGENT, calls=list(calls))]
    return classify_calls(Trial("/t", "t", Job("j", "/"), steps=steps), Settings())


@pytest.mark.parametrize(
    ("tool", "arguments", "operation"),
    [
        ("Bash", {"command": "make", "run_in_background": True}, op.RunCommand("make", None, False, True)),
        ("exec_command", {"cmd": "ls", "workdir": "/app"}, op.RunCommand("ls", "/app", True, False)),
        ("bash", {"command": "sleep 5"}, op.RunCommand("sleep 5", None, False, False)),
        ("write_stdin", {"chars": "y\n"}, op.TypeKeys("y\n", None)),
        ("write_stdin", {"chars": "\n"}, op.TypeKeys("\n", None)),
        ("execute_ipython_cell", {"code": "1"}, op.RunCode("1")),
        ("Read", {"file_path": "a", "offset": 3}, op.ReadFile("a", whole=False)),
        ("Write", {"file_path": "a", "content": "x"}, op.WriteFile("a", "x")),
        ("editor", {"command": "create", "path": "a", "file_text": "x"}, op.WriteFile("a", "x")),
        ("append_file", {"path": "a", "content": "x"}, op.WriteFile("a", "x", append=True)),
        ("Edit", {"file_path": "a", "old_string": "x", "new_string": "y"}, EDIT),
        ("edit", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}, EDIT),
        ("insert", {"path": "a", "insert_line": 2, "new_str": "x"}, op.EditLines("a", slice(2, 2), "x\n")),
        ("delete_file", {"path": "a"}, op.DeleteFile("a")),
        ("apply_patch", PATCH, op.ApplyPatch(PATCH)),
        ("finish", {"result": {"summary": "no luck", "success": False}}, op.Finish(["no luck"], denied=True)),
        ("editor", {"command": "undo_edit", "path": "a"}, None),
        ("TodoWrite", {"todos": []}, None),
    ],
)
def test_dialects_come_to_one_meaning(tool, arguments, operation):
    assert classified(new_call(tool, arguments))[0].operation == operation


@pytest.mark.parametrize("keys", ["ls\n", "C-c", "\n", ""])
def test_keys_in_a_terminal_keep_their_wait(keys):
    [call] = classified(Call("bash_command", {"keystrokes": keys, "duration": 2.0}, keys, on_screen=True))
    assert call.operation == op.TypeKeys(keys, 2.0)


def test_a_shell_lasts_unless_the_briefing_or_a_folder_says_otherwise():
    plain, placed = new_call("bash", {"command": "ls"}), new_call("bash", {"command": "ls", "cwd": "/a"})
    assert [call.operation.new_shell for call in classified(plain, placed, plain)] == [False, True, True]
    assert classified(plain, briefing="Every action runs in a new subshell.")[0].operation.new_shell


def test_a_command_that_ran_and_failed_was_not_refused():
    blocked = Call("bash", {}, "rm x", "blocked by policy", status=Status.FAILED)
    failed = Call("bash", {}, "git push", "rejected", 1, Status.FAILED)
    no_code = [
        Call("bash", {}, "x", output, status=Status.FAILED)
        for output in ("curl: Connection refused", "To origin\n ! [rejected] main")
    ]
    assert [call.refused for call in classified(blocked, failed, *no_code)] == [True, False, False, False]
