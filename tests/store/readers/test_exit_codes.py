import json

import pytest

from tests.store.readers.support import calls, calls_of, read_steps, says, tool_call


def ran(command, output, **more):
    return calls("sh", {"command": command}, output, **more)


def codes(tmp_path, *steps):
    return [call.exit_code for call in calls_of(read_steps(tmp_path, *steps))]


FORMS = [
    "{out}\n[exit code: {code}]",
    "{out}\n\nExit status: {code}\n",
    "[rc={code}]\n{out}",
    "exit_code={code} duration=0.{code}1s\n{out}",
    "Return code: {code}\nSTDOUT:\n{out}",
    "{out}\r\nProcess finished with exit code {code}\r\n",
    "{out}\n(exit {code})",
    "{out}\n<return_code>{code}</return_code>",
    "**Exit Code:** {code}\n{out}",
    "Command completed in 1.2s with status {code}.\n{out}",
    "{out}\n退出码：{code}",
    '{{"ExitCode": {code}, "Output": "{out}"}}',
    '{{"result": {{"exit_status": "{code}", "stdout": "{out}"}}}}',
    '[{{"stdout": "{out}", "outcome": {{"type": "exit", "exit_code": {code}}}}}]',
    "{{'returncode': {code}, 'stdout': '{out}', 'stderr': None}}",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_code_is_read_by_its_shape(tmp_path, form):
    failed = ran("make", form.format(code=2, out="no rule"))
    passed = ran("ls", form.format(code=0, out="a"))
    assert codes(tmp_path, failed) == [2]
    assert codes(tmp_path, passed, failed) == [0, 2]
    assert "no rule" in calls_of(read_steps(tmp_path, passed, failed))[1].output


def test_unknown_words_count_where_every_result_has_them(tmp_path):
    form = "box 7 reports exit code {}\nx"
    assert codes(tmp_path, ran("ls", form.format(0)), ran("make", form.format(2))) == [0, 2]
    assert codes(tmp_path, ran("ls", "x"), ran("make", form.format(2))) == [None, None]


def test_a_harness_that_marks_only_failures(tmp_path):
    steps = ran("ls", "a"), ran("pwd", "/"), ran("make", "no\nCommand failed with exit code 2")
    assert codes(tmp_path, *steps) == [None, None, 2]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ('make; echo "Exit code: $?"', "no\nExit code: 2"),
        ('make; echo "Exit code $?"', "Exit code 2\n"),
        ("tail build.log", "no\nProcess finished with exit code 1"),
        ("cat result.json", '{"exit_code": 1, "stdout": "a"}'),
        ("go run .", "panic\nexit status 2"),
        ("gcc a.c", "collect2: error: ld returned 1 exit status"),
        ("python a.py", "CalledProcessError: Command '['x']' returned non-zero exit status 1."),
        ("docker compose up", "web-1 exited with code 137"),
        ("./run", "a\n" * 9 + "Exit code: 1\n" + "b\n" * 9),
    ],
)
def test_a_programs_own_words_are_no_code(tmp_path, command, output):
    assert codes(tmp_path, ran("ls", "a"), ran(command, output)) == [None, None]


def test_a_line_from_a_script_that_the_agent_wrote_is_no_code(tmp_path):
    write = calls("write", {"path": "t.py", "content": "print('Exit code:', done.returncode)"}, "ok")
    assert codes(tmp_path, write, ran("ls", "a"), ran("python t.py", "Exit code: 1")) == [None] * 3


def test_the_harness_outranks_the_program(tmp_path):
    assert codes(tmp_path, ran("./a", "Exit code: 3\n[exit 0]"), ran("./b", "b\n[exit 1]")) == [0, 1]
    assert codes(tmp_path, ran("./a", "[exit 3]", extra={"exit_code": 0})) == [0]
    assert codes(tmp_path, ran("./a", "Exit code 3\n", extra={"is_error": False})) == [None]
    saved = json.dumps({"exit_code": 3, "stdout": "x"})
    [call] = calls_of(read_steps(tmp_path, ran("./a", saved, extra={"exit_code": 0})))
    assert (call.exit_code, call.output) == (0, saved)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"exit_code": 2}, 2),
        ({"extra": {"exitStatus": "2"}}, 2),
        ({"extra": {"details": {"metadata": {"exit": 2}}}}, 2),
        ({"extra": {"metadata": {"exit_code": -1}}}, None),
        ({"extra": {"arguments": {"exit_code": 2}, "status_code": 200}}, None),
    ],
)
def test_a_code_in_a_results_fields(tmp_path, fields, code):
    step = calls() | {"observation": {"results": [{"source_call_id": "c", "content": "x"} | fields]}}
    assert codes(tmp_path, step) == [code]


def test_a_code_in_a_message(tmp_path):
    assert codes(tmp_path, ran("make", "no", message="Command `make` executed with exit code 2.")) == [2]
    assert codes(tmp_path, ran("make", "no"), {"source": "system", "message": "Exit code: 2"}) == [2]
    assert codes(tmp_path, ran("make", "ok", message="The command failed with exit code 2.")) == [None]


def action_and_observation(command, code, output, tokens):
    call = [tool_call("execute_bash", {"command": command}, id=f"id-{tokens}")]
    return (
        says(f"Running command: {command}", tool_calls=call, metrics={"prompt_tokens": tokens}),
        says(f"Command `{command}` executed with exit code {code}.", output, tool_calls=call),
    )


def test_a_call_named_again_beside_its_result_is_one_call(tmp_path):
    finish = calls("finish", {"message": "Built."}, message="All done! What's next on the agenda?")
    trial = read_steps(
        tmp_path,
        *action_and_observation("make ||\n  exit 3", 2, "no rule", 10),
        *action_and_observation("sleep 99", -1, "", 20),
        *action_and_observation("true", 0, None, 30),
        finish,
    )
    assert [(call.exit_code, call.status, call.output) for call in calls_of(trial)[:3]] == [
        (2, "failed", "no rule"),
        (None, "unknown", ""),
        (0, "ok", ""),
    ]
    assert [(step.number, step.message) for step in trial.steps[1:]] == [(2, ""), (4, ""), (6, ""), (8, "")]
    assert trial.input_tokens == 60


def test_a_model_that_repeats_a_call_and_its_id_made_two(tmp_path):
    steps = calls(metrics={"prompt_tokens": 10}), calls(output="a", metrics={"prompt_tokens": 20})
    assert len(calls_of(read_steps(tmp_path, *steps))) == 2
