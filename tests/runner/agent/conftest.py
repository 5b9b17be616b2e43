"""A real sandbox of each kind that the agent's tools must work in."""

import asyncio
from contextlib import ExitStack

import pytest

from runner.agent.shell import SandboxShell
from tests.runner.docker.images import BUSYBOX, DEBIAN, image
from tests.runner.sandbox.support import environment, make_task, needs_sandbox, new_environment


@pytest.fixture(scope="session")
def containers(tmp_path_factory):
    """One for each image, shared by the tests: a container takes seconds to start."""
    started = {}

    def container(name):
        if name not in started:
            scratch = tmp_path_factory.mktemp("container")
            task = make_task(scratch / "task", f"FROM {image(name)}\nWORKDIR /app\n")
            made = new_environment(task, scratch, "docker")
            stack.callback(lambda: asyncio.run(made.stop(delete=True)))
            asyncio.run(made.start(force_build=False))
            started[name] = made
        return started[name]

    with ExitStack() as stack:
        yield container


@pytest.fixture(params=[pytest.param(None, marks=needs_sandbox, id="bubblewrap"), DEBIAN, BUSYBOX])
def container(request, containers):
    return request.param and containers(request.param)


@pytest.fixture
async def shell(container, tmp_path):
    if container:
        await container.exec("rm -rf /app /tmp; mkdir /app /tmp", cwd="/")
        yield SandboxShell(container, 30)
    else:
        async with environment(make_task(tmp_path / "task"), tmp_path) as started:
            yield SandboxShell(started, 30)
