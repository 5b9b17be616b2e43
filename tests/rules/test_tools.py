import pytest

from rules.calls.arguments import path_of
from rules.calls.tools import tool_of
from rules.settings import Settings
from rules.tool_roles import Tool
from store.records import Call

NAMES = {
    Tool.READ: "Read read_file image_read WebFetch open_file view_next readToolCall mcp__fs__get_file",
    Tool.SEARCH: "Glob grep_search list_directory list_code_definition_names WebSearch find_file ls",
    Tool.WRITE: "Write write_to_file create_file",
    Tool.EDIT: "Edit MultiEdit NotebookEdit replace StrReplaceFile search_replace delete_file apply_diff",
    Tool.PATCH: "apply_patch",
    Tool.EXECUTE: "execute_ipython_cell run_code python run_tests",
    Tool.FINISH: "finish mark_task_complete attempt_completion submit return_result end_execution",
    Tool.PLAN: "TodoWrite update_plan save_plan think task_tracker",
    Tool.WAIT: "TaskOutput wait_shell_command process write_stdin BashOutput read_background_output",
    Tool.DELEGATE: "Task Agent sessions_spawn taskToolCall",
    Tool.OTHER: "AskUserQuestion TaskStop KillShell save_memory CronCreate",
    Tool.UNKNOWN: "calculator__add",
}


@pytest.mark.parametrize(("name", "tool"), [(n, t) for t, listed in NAMES.items() for n in listed.split()])
def test_by_name(name, tool):
    assert tool_of(Call(name), Settings()) is tool


@pytest.mark.parametrize(
    ("arguments", "tool"),
    [
        ({"path": "a", "content": ""}, Tool.WRITE),
        ({"filePath": "a", "oldString": "x", "newString": "y"}, Tool.EDIT),
        ({"input": "*** Begin Patch\n"}, Tool.PATCH),
        ({"pattern": "x", "path": "."}, Tool.SEARCH),
        ({"target_file": "a"}, Tool.READ),
        ({"code": "1"}, Tool.EXECUTE),
        ({"command": "view", "path": "a"}, Tool.READ),
        ({"command": "create", "path": "a", "file_text": ""}, Tool.WRITE),
        ({"path": 3, "content": None, "command": []}, Tool.READ),
    ],
)
def test_by_shape(arguments, tool):
    assert tool_of(Call("frobnicate", arguments), Settings()) is tool


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("ls", Tool.SHELL),
        ("", Tool.WAIT),
        ("sleep 30", Tool.WAIT),
        ("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", Tool.FINISH),
        ("grep COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT notes", Tool.SHELL),
    ],
)
def test_by_command(command, tool):
    assert tool_of(Call("bash", {}, command), Settings()) is tool


def test_typing_into_a_running_program():
    assert tool_of(Call("write_stdin", {"chars": "y\n"}, "y\n"), Settings()) is Tool.INPUT


def test_the_path_is_the_first_that_is_text():
    assert path_of(Call("x", {"file_path": None, "path": "a"})) == "a"
