"""However a batch on Docker ends, all that it made goes, and nothing else."""

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from runner.sandbox.docker_cleanup import remove_project
from store.db.database import Store
from tests.runner.docker.images import BUSYBOX, image, output
from tests.runner.sandbox.support import make_task

COMPOSE = """
services:
  main:
    depends_on: [web]
  web:
    build: web
    command: [sh, -c, "echo served > /data/index.html; httpd -f -h /data"]
    volumes: ["data:/data"]
volumes:
  data:
"""
HANG = "sleep 300"
CONFIG = 'artifacts = ["/app/page"]\n[verifier]\nenvironment_mode = "separate"\n'


@pytest.fixture
def name():
    """The task's name, with which all of Docker's names for it begin."""
    return f"t{secrets.token_hex(4)}"


def held(name):
    return {
        f"{kind} {found}"
        for kind, *listing in (
            ("container", "--all", "--format", "{{.Names}}"),
            ("network", "--format", "{{.Name}}"),
            ("volume", "--quiet"),
            ("image", "--format", "{{.Repository}}"),
        )
        for found in output("docker", kind, "ls", *listing).split()
        if found.startswith(name)
    }


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def start(folder, name, in_agent="", in_verifier=""):
    """Run a task with a second service, a volume and a separate verifier."""
    base = f"FROM {image(BUSYBOX)}\nWORKDIR /app\n"
    task = make_task(
        folder / name,
        base,
        solution=f"{in_agent}\nuntil wget -q -O page http://web/; do sleep 0.2; done",
        test=f"{in_verifier}\ngrep -c served /app/page > /logs/verifier/reward.txt",
        config=CONFIG,
        files={"docker-compose.yaml": COMPOSE, "web/Dockerfile": base},
    )
    (task / "tests/Dockerfile").write_text(f"{base}COPY test.sh /tests/\n")
    return subprocess.Popen(
        [Path(sys.executable).with_name("runner"), "batch", task, "-a", "oracle", "-e", "docker"],
        cwd=folder,
        env={**os.environ, "STEPGRID_DB": "stepgrid.duckdb", "TMPDIR": str(folder)},
        start_new_session=True,
    )


def hanging(name):
    """How many of the task's containers have come to HANG."""
    running = output("docker", "ps", "--quiet", "--filter", f"name={name}").split()
    tops = [subprocess.run(["docker", "top", each], capture_output=True, text=True) for each in running]
    return sum(HANG in top.stdout for top in tops)


def test_compose_and_a_separate_verifier_run_and_leave_nothing(tmp_path, db, name):
    assert start(tmp_path, name).wait() == 0
    assert Store(db).query("select outcome from trials") == [("passed",)]
    assert not held(name)


def test_a_dead_container_is_an_errored_trial_though_its_verifier_is_separate(tmp_path, db, name):
    batch = start(tmp_path, name, in_agent=HANG)
    wait_until(lambda: hanging(name))
    output("docker", "kill", *output("docker", "ps", "--quiet", "--filter", f"name={name}").split())
    assert batch.wait() == 1
    assert Store(db).query("select outcome, exception from trials") == [("errored", "SandboxLostError")]
    assert not held(name)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_while_the_containers_start(tmp_path, name, how):
    batch = start(tmp_path, name, in_agent=HANG)
    wait_until(lambda: any(found.startswith("volume") for found in held(name)))
    if how == signal.SIGINT:
        os.killpg(batch.pid, how)  # As a terminal sends it.
        assert batch.wait() == 130
    else:
        batch.kill()  # Compose lives on.
        batch.wait()
        wait_until(lambda: not held(name))
    assert not held(name)


def test_a_kill_in_the_separate_verifier_spares_a_namesake(tmp_path, name):
    mine = start(tmp_path / "a", name, in_verifier=HANG)
    wait_until(lambda: hanging(name) == 1)
    made = held(name)
    other = start(tmp_path / "b", name, in_agent=HANG)
    try:
        wait_until(lambda: hanging(name) == 2)
        others = held(name) - made
        mine.kill()
        wait_until(lambda: not made & held(name))
        assert made and held(name) == others
    finally:
        for batch in (mine, other):
            batch.kill()
            batch.wait()
    wait_until(lambda: not held(name))


def test_a_resume_removes_what_a_power_cut_left(tmp_path, name):
    batch = start(tmp_path, name, in_agent=HANG)
    wait_until(lambda: hanging(name))
    left = held(name)
    batch.send_signal(signal.SIGSTOP)
    for child in psutil.Process(batch.pid).children(recursive=True):  # The janitor is one.
        with suppress(psutil.NoSuchProcess):
            child.kill()
    batch.kill()
    batch.wait()
    resumed = start(tmp_path, name, in_agent=HANG)
    try:
        wait_until(lambda: not left & held(name))
    finally:
        resumed.terminate()
        resumed.wait()
    assert left and not held(name)


def test_a_replaced_image_goes_and_one_that_the_task_named_itself_stays(name):
    label = f"com.docker.compose.project={name}"
    for number, tag in enumerate([f"{name}-main", f"{name}-main", f"{name}.shared"]):
        recipe = f"FROM {image(BUSYBOX)}\nENV BUILD={number}".encode()
        subprocess.run(["docker", "build", "--label", label, "--tag", tag, "-"], input=recipe, check=True)
    remove_project(name)
    left = output("docker", "images", "--filter", f"label={label}", "--format", "{{.Repository}}").split()
    output("docker", "rmi", f"{name}.shared")
    assert left == [f"{name}.shared"]
