import pytest

from rules.calls.patches import Replacement
from rules.settings import Settings
from runner.agent.shell import SandboxShell
from runner.playback.edits import EditError, replaced
from runner.playback.player import Player
from runner.playback.probe import probe
from runner.playback.script import script_of
from store.records import Call, Crash, Job, Source, Status, Step, Trial
from tests.runner.sandbox.support import environment, make_task, needs_sandbox

PATCH = """*** Begin Patch
*** Update File: a
*** Move to: b
@@
 one
-two
+2
*** Add File: sub/c
+new
*** End Patch"""


def shell(tool, command, output="", **arguments):
    return Call(tool, {"command": command, **arguments}, command, output)


def keys(text, screen="root@box:/app# ", duration=0.1):
    return Call("bash_command", {"keystrokes": text, "duration": duration}, text, screen, on_screen=True)


def script(*calls, **fields):
    steps = [Step(n, Source.AGENT, calls=[call]) for n, call in enumerate(calls, 1)]
    return script_of(Trial("", "", Job("", ""), steps=steps, **fields), Settings())


async def played(tmp_path, calls, command):
    async with environment(make_task(tmp_path / "task"), tmp_path) as sandbox:
        player = await Player.start(SandboxShell(sandbox, 20), None, 20)
        start = await probe(player.shell)
        for step in script(*calls).steps:
            await player.play(step)
        assert not player.differences and not player.skipped
        assert (await probe(player.shell)).pids == start.pids | (
            player.terminal.pids if player.terminal else set()
        )
        return (await player.shell.run(command)).output


@needs_sandbox
async def test_file_tools(tmp_path):
    long = "x'" * 100_000
    calls = [
        Call("Write", {"file_path": "a", "content": "one\n2\n2\n"}, output=""),
        Call("Edit", {"file_path": "/app/a", "old": "2", "new": "two", "replace_all": True}, output=""),
        Call("Write", {"file_path": "a", "content": "refused"}, output="Error", status=Status.FAILED),
        shell("shell", f"apply_patch <<'EOF'\n{PATCH}\nEOF"),
        Call("editor", {"command": "insert", "path": "b", "insert_line": 0, "new_str": "top"}, output=""),
        shell("bash", f"cat > long <<'EOF'\n{long}\nEOF"),
    ]  # fmt: skip
    assert await played(tmp_path, calls, "ls; cat b sub/c; wc -c < long") == (
        "b\nlong\nsub\ntop\none\n2\ntwo\nnew\n200001\n"
    )


@needs_sandbox
@pytest.mark.parametrize(
    ("tool", "seen"), [("execute_bash", "/tmp 1 2"), ("Bash", "/tmp"), ("run_shell_command", "/app")]
)
async def test_what_lasts_between_commands(tmp_path, tool, seen):
    calls = [
        shell(tool, "cd /tmp; export A=1; B=2"),
        shell(tool, "true"),
        shell(tool, "echo $PWD $A $B > /o"),
    ]
    assert await played(tmp_path, calls, "cat /o") == f"{seen}\n"


@needs_sandbox
async def test_a_terminal(tmp_path):
    calls = [
        keys("cd /tmp; sleep .3; echo 1 > o\n"),
        keys("cat >> o <<'EOF'\n2\nEOF\n"),
        Call("Write", {"file_path": "/tmp/o", "content": "3\n", "append": True}, output=""),
        keys("echo never >> o"),
        keys("C-c"),
        keys("echo 4 >> o"),
        keys("Enter"),
    ]
    assert await played(tmp_path, calls, "cat /tmp/o") == "1\n2\n3\n4\n"


@needs_sandbox
async def test_a_command_that_was_left_running(tmp_path):
    calls = [
        shell("exec", "sleep .2; echo done > o", "Command still running (session calm-sea, pid 7)."),
        Call("process", {"action": "poll", "sessionId": "calm-sea"}, output="", exit_code=0),
    ]
    assert await played(tmp_path, calls, "cat o") == "done\n"


def test_calls_that_never_ran_are_left_out():
    refused = Call("bash", {}, "rm -r /app", "Command not allowed", status=Status.FAILED)
    unanswered = Call("write", {"path": "a", "content": ""})
    found = script(shell("bash", "ls"), refused, unanswered, crash=Crash("AgentTimeoutError"))
    assert [step.number for step in found.steps] == [1]
    assert [note.step for note in found.skipped] == [3]


def test_an_edit_forgives_what_editors_do():
    assert replaced("a\r\nb\r\n", Replacement("a\nb", "c\nd")) == "c\r\nd\r\n"
    assert replaced("a  \nb\nc\n", Replacement("a\nb", "d")) == "d\nc\n"
    with pytest.raises(EditError, match="not in the file"):
        replaced("a\n", Replacement("b", "c"))
