import pytest

from runner.agent.shell import SandboxShell
from runner.agent.tools import run_call
from runner.agent.watcher import Watcher
from runner.experiment.intervention import RestoreError
from runner.experiment.restore import restore
from store.records import Call, Source, Step
from tests.runner.sandbox.support import environment, make_task, needs_sandbox

pytestmark = needs_sandbox

RANDOM = "$(cat /proc/sys/kernel/random/uuid)"


async def record(tmp_path, *commands):
    async with environment(make_task(tmp_path / "task"), tmp_path) as sandbox:
        shell, steps = SandboxShell(sandbox, 30), []
        watcher = await Watcher.start(shell, "/app")
        for number, command in enumerate(commands, 1):
            await run_call(call := Call("bash", {"command": command}), shell)
            steps.append(Step(number, Source.AGENT, calls=[call], changes=await watcher.changes(number)))
        return steps


async def restored(tmp_path, steps, command="true"):
    async with environment(tmp_path / "task", tmp_path) as sandbox:
        shell = SandboxShell(sandbox, 30)
        await restore(steps, shell, await Watcher.start(shell, "/app"))
        return (await shell.run(command)).output


async def test_random_text_is_put_back_before_later_steps_use_it(tmp_path):
    steps = await record(
        tmp_path,
        f"echo {RANDOM} > key; chmod 600 key; touch scratch-{RANDOM}",
        "gzip -n < key > key.gz; rm scratch-*",
        "zcat key.gz; stat -c %a key; false",
    )
    assert await restored(tmp_path, steps, "zcat key.gz; stat -c %a key") in steps[-1].calls[0].output


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"touch {RANDOM}", "step 1 changed /app/"),
        (f"echo {RANDOM} | gzip > a.gz", "/app/a.gz came out differently at step 1"),
        (f"git() {{ echo {RANDOM} | sha1sum; }}; git log", "at step 1, a call showed the git id"),
    ],
)
async def test_a_state_that_does_not_come_back(tmp_path, command, cause):
    steps = await record(tmp_path, command)
    with pytest.raises(RestoreError, match=cause):
        await restored(tmp_path, steps)


async def test_a_record_that_disagrees_or_is_silent(tmp_path):
    [step] = await record(tmp_path, "exit 3")
    step.calls[0].exit_code = 4
    with pytest.raises(RestoreError, match="recorded as exit code 4, and is now exit code 3"):
        await restored(tmp_path, [step])
    step.changes = None
    with pytest.raises(RestoreError, match="does not say which files step 1 changed"):
        await restored(tmp_path, [step])
