import asyncio

import pytest

from runner.agent.shell import SandboxShell
from runner.agent.tools import run_call
from runner.sandbox.core import SandboxLostError
from store.records import Call
from tests.runner.docker.images import DEBIAN, image
from tests.runner.sandbox.support import DOCKERFILE, environment, make_task, needs_sandbox

BASHRC = """\
[ -z "$PS1" ] && return
echo Welcome; read -r answer; set -u
export PATH=/opt/env/bin:$PATH ODD=$'it\\'s\\n$(two)'
activate() { echo "using $1"; }
"""


async def test_commands_get_what_the_login_shell_sets_up_and_none_of_its_noise(shell):
    await shell.write("/root/.bashrc", BASHRC.encode())
    shell = await SandboxShell.start(shell.environment, 30)
    call = Call("bash", {"command": 'echo "${PATH%%:*} $ODD"; activate x; env | grep -E "BASH_ENV|STEPGRID"'})
    await run_call(call, shell)
    assert call.output == "/opt/env/bin it's\n$(two)\nusing x\n[exit code 1]"


@needs_sandbox
@pytest.mark.parametrize(
    ("profile", "path"),
    [("PATH=/conda:/usr/bin:/bin", "/conda:/venv:/usr/bin:/bin"), ("exec false", "/venv:/usr/bin:/bin")],
)
async def test_no_profile_loses_the_dockerfiles_path(tmp_path, profile, path):
    dockerfile = f"{DOCKERFILE}ENV PATH=/venv:/usr/bin:/bin\nRUN echo {profile} > /root/.profile\n"
    async with environment(make_task(tmp_path / "task", dockerfile), tmp_path) as started:
        shell = await SandboxShell.start(started, 30)
        assert (await shell.run("printf $PATH", logged_in=True)).output == path


async def test_a_time_out_stops_the_commands_children_too(shell):
    shell.seconds = 1
    ran = await shell.run("(trap '' TERM; exec sleep 60) & echo $! > child; wait")
    assert (ran.output, ran.exit_code) == ("\n[stopped after 1 s]", 124)
    assert "S (sleeping)" not in (await shell.run("cat /proc/$(cat child)/status")).output


async def test_killing_its_own_shell_is_the_agents_own_trouble(shell):
    shell.seconds = 2
    assert (await shell.run("kill -KILL $PPID")).exit_code == 137


@pytest.mark.parametrize("backend", [pytest.param("bubblewrap", marks=needs_sandbox), "docker"])
async def test_a_dead_sandbox_is_lost_to_every_tool(tmp_path, backend):
    dockerfile = f"FROM {image(DEBIAN)}\n" if backend == "docker" else DOCKERFILE
    async with environment(make_task(tmp_path / "task", dockerfile), tmp_path, backend) as started:
        shell = SandboxShell(started, 30)
        running = asyncio.create_task(shell.run("touch /begun; sleep 20"))
        await shell.run("until [ -e /begun ]; do sleep .1; done")
        if backend == "docker":
            await started._run_docker_compose_command(["kill"])
        else:
            started._sandbox._process.kill()
        with pytest.raises(SandboxLostError):
            await running
        for call in (Call("grep", {"pattern": "a"}), Call("edit", {"path": "a", "old": "a", "new": "b"})):
            with pytest.raises(SandboxLostError):
                await run_call(call, shell)
