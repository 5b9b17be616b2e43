import json

import pytest

from rules.settings import Settings
from tests.reviewing import review
from tests.store.readers.support import calls, calls_of, read_steps, says

PATCH = "*** Begin Patch\n*** Add File: /app/a.py\n+print('\\n', \"😀\")\n*** End Patch"
APPLY = f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));"
TWO = 'await Promise.allSettled([tools.exec_command({cmd:"ls"}), tools.exec_command({cmd:"make"})]);'


def script(source, *printed, ending="completed"):
    parts = [f"Script {ending}\nWall time 0.1 seconds\nOutput:\n", *printed]
    return calls("exec", {"input": source}, [{"type": "text", "text": part} for part in parts])


def made(tmp_path, step):
    return [(c.tool, c.command, c.status, c.output) for c in calls_of(read_steps(tmp_path, step))]


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ('text(await tools.exec_command({cmd:"grep \\"a\\" b\\nls",max_output_tokens:9}))', 'grep "a" b\nls'),
        ("await tools.exec_command({ login: false, cmd: 'ls \\'a\\'', })", "ls 'a'"),
        ('await tools.exec_command({"cmd": `echo \\${A}\nls`})', "echo ${A}\nls"),
        ('const cmd = "ls";\nawait tools.exec_command({cmd});', "ls"),
        ('// tools.exec_command({cmd:"rm a"})\ntext("tools.x()"); tools.shell_command({command:"ls"})', "ls"),
    ],
)
def test_the_command_is_found_in_the_script(tmp_path, source, command):
    [call] = calls_of(read_steps(tmp_path, script(source, '{"exit_code": 2, "output": "no"}')))
    assert (call.command, call.exit_code, call.output) == (command, 2, "no")
    assert call.arguments["in_script"] == source


@pytest.mark.parametrize(
    "source",
    [
        'tools.exec_command({cmd:"ls"}); tools.exec_command({cmd:`cat ${name}`})',
        'tools.exec_command({cmd:"cat " + name})',
        'for (const cmd of ["ls"]) await tools.exec_command({cmd});',
        "text(1 + 1)",
        pytest.param('"' + '\\"' * 200_000, id="unclosed"),
    ],
)
def test_a_script_whose_calls_are_computed_stays_one_call(tmp_path, source):
    assert [call[:3] for call in made(tmp_path, script(source))] == [("exec", None, "ok")]


def test_each_call_gets_its_own_result_or_else_the_last_gets_all(tmp_path):
    results = [{"status": "fulfilled", "value": {"exit_code": n, "output": f"out {n}"}} for n in (0, 2)]
    assert made(tmp_path, script(TWO, *map(json.dumps, results))) == [
        ("exec_command", "ls", "ok", "out 0"),
        ("exec_command", "make", "failed", "out 2"),
    ]
    assert made(tmp_path, script(TWO, "a", "b")) == [
        ("exec_command", "ls", "unknown", None),
        ("exec_command", "make", "unknown", "a\nb"),
    ]
    assert [call[:3] for call in made(tmp_path, script(TWO, ending="failed"))] == [("exec", None, "failed")]


def test_a_patch_is_a_write_unless_the_script_threw(tmp_path):
    trial = read_steps(tmp_path, script(APPLY, "{}"), says("Done."))
    trial.reward = 0.0
    found = review(trial, Settings())
    assert [(file.path, file.content) for file in found.files] == [("/app/a.py", "print('\\n', \"😀\")\n")]
    assert [finding.tag for finding in found.findings] == ["one_shot", "false_claim", "untested_change"]
    refused = read_steps(tmp_path, script(APPLY, "Script error:\npatch rejected", ending="failed"))
    assert review(refused, Settings()).files == []
