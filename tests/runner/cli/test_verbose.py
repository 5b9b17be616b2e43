import re

from typer.main import get_command

from runner.cli.main import app
from tests.runner.batch.support import make_tasks
from tests.runner.model_server import ModelServer, replies, say
from tests.runner.sandbox.support import needs_sandbox

KEY, VALUE = "sk-made-up-0123456789", "a-private-value"


def test_every_command_takes_it():
    top = get_command(app).commands.values()
    commands = [command for one in top for command in getattr(one, "commands", {"": one}).values()]
    assert len(commands) > 20
    assert all(any("--verbose" in option.opts for option in command.params) for command in commands)


@needs_sandbox
def test_a_batch_logs_its_work_and_no_secret(tmp_path, runner):
    make_tasks(tmp_path, 1)
    call = say(calls=[("bash", {"command": f"touch /app/done # {VALUE} \x1b[2J\nforged"})])
    with ModelServer(replies(call, say("Done."))) as server:
        words = [
            "batch",
            "tasks",
            "-m",
            "tiny",
            "--base-url",
            server.url,
            "--no-oracle",
            f"--ae=MINE={VALUE}",
        ]
        log = runner(*words, "--verbose", env={"OPENAI_API_KEY": KEY}).stderr
        quiet = runner(*words, env={"OPENAI_API_KEY": KEY}).stderr
    for line in (
        "request of 2 messages to tiny .*: done after",
        r"bash touch /app/done # \[value of MINE\] ␛\[2J forged: done after",
        "trial t0__.*: done after",
        "batch: done after",
    ):
        assert re.search(rf"^\[ *\d+\.\d+\] runner.*{line}", log, re.MULTILINE), log
    assert KEY not in log and VALUE not in log and "\x1b" not in log
    assert "done after" not in quiet
