import pytest

from runner.suites.harbor.compose import host_access
from tests.runner.batch.support import make_tasks, plan
from tests.runner.sandbox.support import make_task, needs_sandbox


def task_with(folder, line):
    return make_task(folder, files={"docker-compose.yaml": f"services:\n  main:\n    {line}\n"})


@pytest.mark.parametrize(
    ("line", "reaches"),
    [
        ("volumes: ['/home:/data']", True),
        ("volumes: ['~/.ssh:/keys:ro']", True),
        ("volumes: ['${SOMEWHERE:-/}:/data']", True),
        ("volumes: ['${CONTEXT_DIR}/../..:/data']", True),
        ("volumes: [{type: bind, source: /var/run/docker.sock, target: /s}]", True),
        ("env_file: ../../.env", True),
        ("build: {context: /home}", True),
        ("privileged: true", True),
        ("<<: {network_mode: host}", True),
        ("volumes: [", True),
        ("volumes: ['./data:/data:ro', 'named:/var/lib/db', /scratch]", False),
        ("volumes: ['${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}']", False),
        ("build: {context: '${CONTEXT_DIR}', dockerfile: server/Dockerfile}", False),
        ("environment: {path: /usr/bin}", False),
        ("privileged: false", False),
        ("ports: !reset []", False),
    ],
)
def test_what_reaches_beyond_the_task(tmp_path, line, reaches):
    assert bool(host_access(task_with(tmp_path, line))) is reaches


@needs_sandbox
async def test_such_a_task_needs_leave(tmp_path):
    task_with(make_tasks(tmp_path, 1) / "nosy", "volumes: ['/home:/data']")
    [problem] = (await plan(tmp_path, settings={"agent": "nop"})).problems
    assert "/home:/data" in problem and "--allow-host-access" in problem
    [problem] = (
        await plan(tmp_path, settings={"agent": "nop"}, controls={"allow_host_access": True})
    ).problems
    assert "bubblewrap cannot run it" in problem
