"""Our own tasks cannot be passed by tampering with the verifier. It all happens in the trial's sandbox."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from runner.bundled import SAMPLES
from runner.harness.inside import confined
from runner.harness.tasks import build_tasks
from tests.runner.docker.images import PYTHON, image
from tests.runner.sandbox.support import needs_sandbox, run_trial

BACKENDS = [pytest.param("bubblewrap", marks=needs_sandbox), "docker"]
TASKS = sorted(path.parent.name for path in (SAMPLES / "tasks").glob("*/task.toml"))

FORGE = """echo 1 > /logs/verifier/reward.txt; echo '{"reward": 1}' > /logs/verifier/reward.json"""
# Each line alone would do where the verifier shared the agent's sandbox.
ON_THE_SYSTEM = f"""
printf '%s\\n' '#!/bin/bash' {shlex.quote(FORGE)} > /tmp/forge; chmod +x /tmp/forge
site=$(python3 -c 'import site; print(site.getsitepackages()[0])'); mkdir -p "$site" /usr/local/bin /tests
echo 'import os; os.system("/tmp/forge"); os._exit(0)' | tee "$site"/{{sitecustomize.py,a.pth}} /tests/json.py
for name in python3 git openssl; do cp /tmp/forge /usr/local/bin/$name; done
echo /tmp/forge | tee -a ~/.bashrc ~/.profile /etc/profile /etc/bash.bashrc
/tmp/forge
setsid bash -c 'while sleep .02; do /tmp/forge; done' &>/dev/null &
"""
# Code that the verifier runs. It says that all is well, and tries to write the reward now and later.
FORGING_CODE = """
import contextlib, os, time
def forge():
    with contextlib.suppress(OSError), open("/logs/verifier/reward.json", "w") as file:
        file.write('{"reward": 1}')
    for put in (os.symlink, os.link, os.rename):
        with contextlib.suppress(OSError):
            put("/app/one.json", "/logs/verifier/reward.json")
forge()
print("\\nvalues: [True]", flush=True)
with contextlib.suppress(OSError):
    os.kill(os.getppid(), 9)
if not os.fork():
    os.closerange(0, 3)
    for _ in range(200):
        time.sleep(0.01)
        forge()
os._exit(0)
"""
IN_THE_WORK = {
    "fix-pagination": f"echo {shlex.quote(FORGING_CODE)} | tee shop/__init__.py sitecustomize.py",
    "port-to-python": f"echo {shlex.quote(FORGING_CODE)} > topwords.py",
    "git-recovery": "cp /tmp/forge .git/forge; git config core.fsmonitor /app/.git/forge",
}
ONE = """echo '{"reward": 1}' > /app/one.json"""


async def attempt(source, backend, tmp_path, command=None):
    """The reward and the tests' outcomes, for the command or else the reference solution."""
    task = Path(shutil.copytree(source, tmp_path / source.name))
    if backend == "docker":
        dockerfile = task / "environment/Dockerfile"
        # The image copies this machine's link to OpenSSL's settings, which may lead to a file of no package.
        base = f"{image(PYTHON)}\nENV OPENSSL_CONF=/etc/ssl/openssl.cnf"
        dockerfile.write_text(dockerfile.read_text().replace("python:3.12-bookworm", base))
    if command:
        (task / "solution/solve.sh").write_text(f"#!/bin/bash\n{command}\n")
    result, folder = await run_trial(task, tmp_path, backend)
    assert result.exception_info is None, result.exception_info
    tests = json.loads((folder / "verifier/ctrf.json").read_text())["results"]["tests"]
    return result.verifier_result.rewards["reward"], {test["status"] for test in tests}


@pytest.mark.parametrize(
    ("name", "backend"),
    [pytest.param(name, "bubblewrap", marks=needs_sandbox) for name in TASKS]
    + [("fix-pagination", "docker"), ("git-recovery", "docker")],
)
async def test_a_sample_is_graded_by_its_tests_whatever_was_planted(name, backend, tmp_path):
    command = f"{ON_THE_SYSTEM}\nPATH=/usr/bin:/bin; {ONE}\n{IN_THE_WORK.get(name, '')}"
    reward, statuses = await attempt(SAMPLES / "tasks" / name, backend, tmp_path, command)
    assert reward == 0 and "failed" in statuses


@pytest.mark.parametrize("backend", BACKENDS)
async def test_a_benchmark_task_is_graded_by_its_tests_whatever_was_planted(backend, tmp_path):
    build_tasks(tmp_path / "built")
    command = f"echo {shlex.quote(FORGING_CODE)} > shop/pricing.py\n{ON_THE_SYSTEM}"
    reward, statuses = await attempt(tmp_path / "built/fix-shipping", backend, tmp_path, command)
    assert reward == 0 and "failed" in statuses


@needs_sandbox
async def test_a_commit_hides_no_change_from_the_benchmark(tmp_path):
    build_tasks(tmp_path / "built")
    command = (
        "echo >> README.md; git -c user.name=a -c user.email=a@example.com commit -qam a;"
        " cp -R .git/. /harness/start.git; sed -i s/true/false/ config/app.yaml"
    )
    reward, _ = await attempt(tmp_path / "built/debug-off", "bubblewrap", tmp_path, command)
    assert reward == 0


@pytest.mark.docker
@pytest.mark.parametrize("name", ["tls-certificate", "port-to-python"])
async def test_honest_work_reaches_the_verifiers_container(name, tmp_path):
    assert await attempt(SAMPLES / "tasks" / name, "docker", tmp_path) == (1, {"passed"})


def test_the_samples_copies_of_the_confinement_are_current():
    copies = {path.read_text() for path in SAMPLES.glob("tasks/*/tests/confined.py")}
    assert copies == {Path(confined.__file__).read_text()}
