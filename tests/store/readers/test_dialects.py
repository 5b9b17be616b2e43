import json

import pytest

from rules.settings import Settings
from store.records import Source, Stop
from tests.reviewing import review
from tests.store.readers.support import (
    calls,
    calls_of,
    read_steps,
    says,
    tool_call,
)

CODEX = "Chunk ID: a1\nWall time: 0.1 seconds\nProcess {}\nOriginal token count: 2\nOutput:\n"
QWEN = "Command: make\nDirectory: (root)\nOutput: {}\nError: (none)\nExit Code: {}\nSignal: {}"
RUNNING = CODEX.format("running with session ID 4")
INVALID = "The bash tool was called with invalid arguments: x"
VIBE_FAILED = "<tool_error>bash failed: Command failed: 'make'\nReturn code: 2{}</tool_error>"
CLINE_OK = {"query": "make", "result": "built", "success": True}
CLINE_FAILED = {
    "query": "make",
    "result": "[Command exited with code 2]\n\n[stderr]\nno rule",
    "error": "Command exited with code 2",
    "success": False,
}
CLINE_REFUSED = {"query": "make", "result": "", "error": "Too slow", "success": False}
CUT_OFF = '{"exitCode": 3, "stdout": "abc'


@pytest.mark.parametrize(
    ("tool", "written", "code", "status", "output"),
    [
        (
            "Bash",
            "Exit code 127\nno such thing\n\n[error] tool reported failure",
            127,
            "failed",
            "no such thing",
        ),
        ("Bash", 'hi\n\n[stdout]\nhi\n[metadata] {"noOutputExpected": false}', None, "ok", "hi"),
        ("Bash", "(Bash completed with no output)\n\n[metadata] {}", None, "ok", ""),
        ("bash", "a\n\n[stdout]\nb", None, "unknown", "a\n\n[stdout]\nb"),
        (
            "exec_command",
            "Command: bash -lc make\n" + CODEX.format("exited with code 2") + "no\n",
            2,
            "failed",
            "no\n",
        ),
        ("exec_command", RUNNING, None, "unknown", RUNNING),
        ("shell", "Exit code: 0\nWall time: 0 seconds\nOutput:\nyes", 0, "ok", "yes"),
        ("shell", '{"output": "x", "metadata": {"exit_code": 1}}', 1, "failed", "x"),
        ("run_shell_command", "Output: fine\nProcess Group PGID: 7", 0, "ok", "fine"),
        (
            "run_shell_command",
            "Output: a\nError: b\nExit Code: 1\nProcess Group PGID: 7",
            1,
            "failed",
            "a\nError: b",
        ),
        ("run_shell_command", QWEN.format("(empty)", 0, 0), 0, "ok", ""),
        ("run_shell_command", QWEN.format("x", "(none)", 9), None, "failed", "x"),
        (
            "run_shell_command",
            "<exit_code>1</exit_code>\n<stdout>a</stdout>\n<stderr>b</stderr>",
            1,
            "failed",
            "a\nb",
        ),
        ("bash", "<returncode>-9</returncode>\n<output>\nx\n</output>", -9, "failed", "x\n"),
        ("bash", '{"returncode": 0, "output": "v2"}', 0, "ok", "v2"),
        ("bash", CUT_OFF, 3, "failed", "abc"),
        ("bash", CUT_OFF + '\\nd", "stderr": "no\\u00', 3, "failed", "abc\nd\nno"),
        ("exec", '{"status": "error", "tool": "exec", "error": "a\\nb"}', None, "failed", "a\nb"),
        ("bash", '{"exit_code": 1, "job": "x"}', None, "unknown", '{"exit_code": 1, "job": "x"}'),
        ("bash", INVALID, None, "failed", INVALID),
        ("bash", "Error: in a log", None, "unknown", "Error: in a log"),
        ("shellToolCall", '{"failure": {"exitCode": 2, "stdout": "", "stderr": "no"}}', 2, "failed", "no"),
        ("exec", "gone\n\n(Command exited with code 5)", 5, "failed", "gone"),
        ("exec", "sh: 1: frob: not found\n\nCommand not found", 127, "failed", None),
        ("bash", "a\n<exited with exit code 0>", 0, "ok", "a"),
        ("bash", 'a\n<shellId: 4 completed with exit code 2>\n{"detailedContent": "a"}', 2, "failed", "a"),
        ("bash", '<still running>\n{"detailedContent": "a"}', None, "unknown", "<still running>"),
        ("shellToolCall", '{"permissionDenied": {"error": "no"}}', None, "failed", "no"),
        ("bash", "command: make\nstdout: a\nb\nstderr: c\nreturncode: 0", 0, "ok", "a\nb\nc"),
        ("bash", "command: make\nshell: sh\nexit_code: 0\nstdout: \nstderr: \nreturncode: 0", 0, "ok", ""),
        ("bash", VIBE_FAILED.format("\nStderr: no rule\nStdout: a"), 2, "failed", "no rule\na"),
        ("bash", VIBE_FAILED.format(""), 2, "failed", ""),
        ("bash", "command: in a file\nreturncode: 3", 3, "failed", "command: in a file"),
        ("run_commands", json.dumps([CLINE_OK]), 0, "ok", "built"),
        ("run_commands", json.dumps([CLINE_OK, CLINE_FAILED]), 2, "failed", "built\nno rule"),
        ("run_commands", json.dumps([CLINE_REFUSED]), None, "failed", "Too slow"),
        ("bash", '[{"query": "printed by a program"}]', None, "unknown", None),
        ("exec", "(no output)", None, "unknown", ""),
        (
            "execute_bash",
            "a\n[Current working directory: /app]\n[Command finished with exit code 1]",
            1,
            "failed",
            "a",
        ),
        ("execute_bash", "a\n[Command finished with exit code -1]", None, "unknown", "a"),
    ],
)
def test_shell_results(tmp_path, tool, written, code, status, output):
    [call] = calls_of(read_steps(tmp_path, calls(tool, output=written)))
    assert (call.exit_code, call.status, call.output) == (code, status, written if output is None else output)


@pytest.mark.parametrize(
    ("tool", "written", "status"),
    [
        ("Edit", "<tool_use_error>Read it first.</tool_use_error>", "failed"),
        ("replace", "Failed to edit, 0 occurrences found", "failed"),
        ("write_file", "Successfully created and wrote to new file: /a.", "ok"),
        ("write_file", '{"success": false}', "failed"),
        ("editToolCall", '{"success": {"path": "/a"}}', "ok"),
        ("apply_patch", "patch rejected: the sandbox is read-only", "failed"),
        ("file_editor", "Invalid `path` parameter: /a. It is not there.", "failed"),
        ("editor", json.dumps(CLINE_REFUSED), "failed"),
        ("read_files", json.dumps([CLINE_OK]), "ok"),
        ("view", 'Too large\n{"code": "failure"}', "failed"),
        ("view", '1. x\n{"detailedContent": "x"}', "ok"),
        ("read_file", '{"code": "failure"}', "unknown"),
        ("read_file", '{"success": false}', "unknown"),
        ("read_file", "Exit code 1\nsaid the log", "unknown"),
        ("read_file", "Error at start-up\n" * 500, "unknown"),
        ("read_file", '{"exit_code": 1, "stdout": "a saved result"}', "unknown"),
    ],
)
def test_other_tools_replies(tmp_path, tool, written, status):
    [call] = calls_of(read_steps(tmp_path, calls(tool, {"path": "/a"}, written)))
    assert (call.status, call.exit_code) == (status, None)


@pytest.mark.parametrize(
    ("tool", "arguments", "command"),
    [
        ("exec_command", {"cmd": "ls"}, "ls"),
        ("bash", '{"command": "ls"}', "ls"),
        ("bash", "ls -l", "ls -l"),
        ("bash", '{"command": "cut o', None),
        ("shell", {"command": ["bash", "-lc", "a | b"]}, "a | b"),
        ("shell", {"command": ["rg", "a b"]}, "rg 'a b'"),
        ("bash_command", {"keystrokes": ""}, ""),
        ("write_stdin", {"session_id": 1, "chars": "y\n"}, "y\n"),
        ("run_commands", {"commands": ["a", {"keystrokes": "b\n"}]}, "a\nb"),
        ("run_commands", {"commands": [{"command": "rm", "args": ["a b"]}]}, "rm 'a b'"),
        ("str_replace_editor", {"command": "view", "path": "/a"}, None),
        ("task_tracker", {"command": "plan"}, None),
        ("swe_agent_action", {"raw_action": "python x.py"}, "python x.py"),
    ],
)
def test_commands(tmp_path, tool, arguments, command):
    assert calls_of(read_steps(tmp_path, calls(tool, arguments)))[0].command == command


def test_a_flag_outranks_words_and_a_code_outranks_a_flag(tmp_path):
    flagged = calls("Write", {"path": "/a"}, "Error rates were saved", extra={"tool_result_is_error": False})
    coded = calls(output="x", extra={"is_error": False, "exit_code": 2})
    assert [call.status for call in calls_of(read_steps(tmp_path, flagged, coded))] == ["ok", "failed"]


def test_an_error_that_openclaw_returns_as_a_result_outranks_its_flag(tmp_path):
    error = json.dumps({"status": "error", "tool": "edit", "error": "The old text is not there."})
    [call] = calls_of(read_steps(tmp_path, calls("edit", {"path": "/a"}, error, extra={"isError": False})))
    assert (call.status, call.output) == ("failed", "The old text is not there.")


def rebuilt(tmp_path, *steps):
    return [(file.path, file.content) for file in review(read_steps(tmp_path, *steps), Settings()).files]


def test_cursor_edits_are_rebuilt_from_their_results(tmp_path):
    def edit(**result):
        return calls("editToolCall", {"path": "/a", "streamContent": "2"}, json.dumps({"success": result}))

    made, changed = (
        edit(afterFullFileContent="x\n1\n"),
        edit(beforeFullFileContent="x\n1\n", afterFullFileContent="x\n2\n"),
    )
    assert rebuilt(tmp_path, made, changed) == [("/a", "x\n1\n"), ("/a", "x\n2\n")]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("apply_patch", {"value": "*** Begin Patch\n*** Add File: /a\n+x\n*** End Patch"}),
        ("writeToolCall", {"path": "/a", "fileText": "x\n"}),
        ("write_to_file", {"TargetFile": "/a", "CodeContent": "x\n"}),
        ("patch", {"path": "/a", "old_string": "", "new_string": "x\n"}),
        ("edit", {"path": "/a", "before": "", "after": "x\n"}),
    ],
)
def test_each_agents_arguments_give_the_file(tmp_path, tool, arguments):
    assert rebuilt(tmp_path, calls(tool, arguments, "ok")) == [("/a", "x\n")]


def test_a_gemini_edit_with_no_result_was_refused_unless_the_run_ends_on_it(tmp_path):
    shell = calls("run_shell_command", output="Output: a\nProcess Group PGID: 7")
    edit = calls("write_file", {"file_path": "/a", "content": "x"})
    assert [call.status for call in calls_of(read_steps(tmp_path, shell, edit, edit))] == [
        "ok",
        "failed",
        "unknown",
    ]
    assert calls_of(read_steps(tmp_path, edit, says("Done.")))[0].status == "unknown"


def test_claude_filler_is_removed(tmp_path):
    trial = read_steps(
        tmp_path,
        says("I will look.", reasoning_content="Hm."),
        calls("Bash", message="Executed Bash toolu_1", reasoning_content="Hm."),
        calls("Bash", message="Executed Bash scripts often fail, so I check."),
        says('{"type": "redacted_thinking", "data": "x"}\n\nDone.'),
    )
    assert [(step.message[:13], step.reasoning) for step in trial.steps[1:]] == [
        ("I will look.", "Hm."),
        ("", ""),
        ("Executed Bash", ""),
        ("Done.", ""),
    ]


def test_terminus_gives_its_screen_to_the_last_call(tmp_path):
    typed = [tool_call("bash_command", {"keystrokes": f"{name}\n"}, name) for name in "ab"]
    screen = "New Terminal Output:\n$ a\nExit code 1\n$ b"
    first, last = calls_of(read_steps(tmp_path, says(answer=screen, tool_calls=typed)))
    assert (first.output, last.output, last.status) == (None, screen, "unknown")
    assert first.on_screen and last.on_screen


def test_terminus_replies_in_json_and_xml(tmp_path):
    reply = {
        "analysis": "Empty.",
        "plan": "Look.",
        "commands": [{"keystrokes": "ls\n"}],
        "task_complete": False,
    }
    xml = "<response><commands><keystrokes duration='1'>a > b\n</keystrokes></commands>"
    trial = read_steps(
        tmp_path,
        says(json.dumps(reply), "Previous response had parsing errors:\nERROR: no"),
        says(f"Here:\n```json\n{json.dumps(reply)}\n```"),
        {"source": "user", "message": "New Terminal Output:\nfile"},
        says(xml + "<task_complete>true</task_complete></response>", "Current terminal state:\n$"),
    )
    rejected, looked, finished = trial.steps[1:]
    assert not rejected.calls and "parsing errors" in rejected.feedback
    assert looked.message == "Here:\nAnalysis: Empty.\nPlan: Look."
    assert [(call.command, call.output) for call in looked.calls] == [("ls\n", "New Terminal Output:\nfile")]
    assert finished.number == 5
    assert [(call.tool, call.command) for call in finished.calls] == [
        ("bash_command", "a > b\n"),
        ("mark_task_complete", None),
    ]


def test_a_fenced_block_is_a_command_only_where_the_harness_runs_it(tmp_path):
    block = "Look.\n```bash\nls\n```"
    assert not calls_of(read_steps(tmp_path, says(block), {"source": "user", "message": "Thanks."}))
    assert len(calls_of(read_steps(tmp_path, calls(output=""), says(block)))) == 1
    run = read_steps(
        tmp_path,
        says(f"{block}\n{block}", "Please always provide EXACTLY ONE action"),
        says(block, "<returncode>0</returncode>\n<output>\na\n</output>", extra={"stop_reason": "stop"}),
        says(block, extra={"stop_reason": "stop"}),
    )
    assert [[call.output for call in step.calls] for step in run.steps[1:]] == [[], ["a\n"], [None]]
    assert run.stop is None


def test_openhands_markup_is_a_call_only_if_it_was_answered(tmp_path):
    markup = "Now.\n<function=execute_bash>\n<parameter=command>ls > a</parameter>\n</function>"
    assert not calls_of(read_steps(tmp_path, says(markup)))
    trial = read_steps(
        tmp_path, says(markup, "[Command finished with exit code 0]"), says("<function=finish>")
    )
    assert [(c.tool, c.command, c.exit_code) for c in calls_of(trial)] == [
        ("execute_bash", "ls > a", 0),
        ("finish", None, None),
    ]
    assert trial.steps[1].message == "Now."


def test_a_result_in_a_later_step_joins_its_call(tmp_path):
    extra = {"openclaw_role": "toolResult", "tool_call_id": "c", "exec_exit_code": 2}
    trial = read_steps(
        tmp_path,
        calls("exec", message="(no assistant text)"),
        says("All done.", "All done.", extra=extra),
        says("Lost.", extra=extra),
        says("(error) 400 prompt is too long"),
    )
    assert [(step.number, step.source, step.message[:7]) for step in trial.steps[1:]] == [
        (2, Source.AGENT, ""),
        (4, Source.SYSTEM, ""),
        (5, Source.AGENT, "(error)"),
    ]
    assert [(call.output, call.exit_code) for call in calls_of(trial)] == [("All done.", 2)]
    assert (trial.steps[2].feedback, trial.stop) == ("Lost.", Stop.CONTEXT_OVERFLOW)


def test_joined_results_are_split_only_where_the_seams_agree(tmp_path):
    two = [tool_call("run", {"cmd": name}, name) for name in "ab"]
    one = "<exit_code>{}</exit_code>\n<stdout>x\n\ny</stdout>\n<stderr></stderr>"
    split = says(answer=f"{one.format(1)}\n\n{one.format(0)}", tool_calls=two)
    unclear = says(answer=one.format(1), tool_calls=two)
    found = [(call.exit_code, call.output) for call in calls_of(read_steps(tmp_path, split, unclear))]
    assert found == [(1, "x\n\ny"), (0, "x\n\ny"), (None, None), (None, one.format(1))]


def test_thinking_in_tags_is_not_the_message(tmp_path):
    steps = read_steps(tmp_path, says("<think>Is it done?</think>\nDone."), says("<think>So the")).steps
    assert [(step.reasoning, step.message) for step in steps[1:]] == [
        ("Is it done?", "Done."),
        ("So the", ""),
    ]
