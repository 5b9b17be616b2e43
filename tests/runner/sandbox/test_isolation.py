"""What a command cannot reach. Every home folder, key and port here is the test's own."""

import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from shlex import quote

import psutil
import pytest
from harbor.agents.nop import NopAgent

from runner.sandbox.bubblewrap import NOBODY, Bubblewrap
from store.readers import discover
from tests.runner.sandbox.support import TEST, environment, make_task, needs_sandbox, run_trial

pytestmark = needs_sandbox


class HostAgent(NopAgent):
    """Like our own agents, it writes its record on the host. It runs the task's instruction as a command."""

    async def run(self, instruction, environment, context):
        done = await environment.exec(instruction)
        (self.logs_dir / "said.txt").write_text(done.stdout or "")


async def attempt(tmp_path, command, **task):
    folder = make_task(tmp_path / "task", **task)
    (folder / "instruction.md").write_text(command)
    result, trial = await run_trial(folder, tmp_path, import_path=f"{__name__}:HostAgent")
    assert result.exception_info is None, result.exception_info
    return result.verifier_result.rewards["reward"], trial


@pytest.fixture
async def sandbox(tmp_path):
    async with environment(make_task(tmp_path / "task"), tmp_path) as started:
        yield started


async def test_the_home_folder_and_the_key_are_out_of_reach(tmp_path, monkeypatch):
    # Readable by all, so that only the sandbox's walls can keep it out.
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        Path(home, "credentials").write_text("canary-in-a-file")
        monkeypatch.setenv("HOME", home)
        monkeypatch.setenv("OPENAI_API_KEY", "canary-in-the-environment")
        look = f"cat {{~,{quote(home)},/proc/*/root{quote(home)}}}/credentials /proc/*/environ; env"
        _, trial = await attempt(tmp_path, look)
    said = (trial / "agent/said.txt").read_text()
    assert "HOME=/root" in said
    assert "canary" not in said


async def test_tests_and_solution_cannot_be_seen_early(tmp_path):
    command = "find / -path /proc -prune -o -path /usr -prune -o -name '*.sh' -print; ls /tests /solution"
    _, trial = await attempt(tmp_path, command)
    lines = (trial / "agent/said.txt").read_text().splitlines()
    assert len(lines) == 2
    assert all("No such file" in line for line in lines)


def test_a_task_or_home_folder_under_usr_is_covered():
    words = Bubblewrap("bwrap", None, False).command(1, [Path("/usr/share"), Path("/usr/share/doc")])
    covered = [words[n + 1] for n, word in enumerate(words) if word == "--tmpfs"]
    assert [path for path in covered if path.startswith("/usr/share")] == ["/usr/share"]


async def test_a_loopback_port_of_the_host_is_out_of_reach(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        done = await sandbox.exec(f"echo hello > /dev/tcp/127.0.0.1/{port}")
        assert "Connection refused" in done.stdout
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


async def test_there_are_no_capabilities_and_usr_is_read_only(sandbox):
    status = (await sandbox.exec("grep -E '^(Cap|NoNewPrivs)' /proc/self/status")).stdout
    values = {name: int(value, 16) for name, value in map(str.split, status.splitlines())}
    assert values.pop("NoNewPrivs:") == 1
    assert set(values.values()) == {0}
    mounts = [line.split() for line in (await sandbox.exec("cat /proc/mounts")).stdout.splitlines()]
    assert [options.split(",")[0] for _, path, _, options, *_ in mounts if path == "/usr"] == ["ro"]


async def test_files_are_private_to_one_sandbox(sandbox, tmp_path):
    path = tmp_path / "written-inside"
    assert (
        await sandbox.exec(f"mkdir -p {quote(str(tmp_path))} && touch {quote(str(path))}")
    ).return_code == 0
    async with environment(tmp_path / "task", tmp_path) as other:
        assert not await other.is_file(str(path))
    assert not path.exists()


async def test_the_supervisor_cannot_be_killed_or_spoken_for(sandbox):
    await sandbox.exec("kill -INT 1; kill -STOP 1; kill -KILL 1")
    assert "Permission denied" in (await sandbox.exec("echo forged > /proc/1/fd/1")).stdout


@pytest.mark.parametrize(
    "command",
    [
        "cd /logs/verifier; echo 1 > reward.txt; echo '{\"reward\": 1}' > reward.json; touch ctrf.json",
        "mkdir /x; touch /x/ctrf.json; rmdir /logs/verifier; ln -s /x /logs/verifier",
        "cd /logs/verifier; touch reward.json; while :; do echo '{\"reward\": 1}' > $PWD/reward.json; done &",
        "mkdir /tests; echo 'echo 1 > /logs/verifier/reward.txt; exit' > /tests/helpers.sh",
        "ln -s /bin/true /usr/local/bin/rm; echo '{\"reward\": 1}' > /logs/verifier/reward.json",
    ],
    ids=["planted", "behind a link", "rewritten in the background", "a planted test file", "rm replaced"],
)
async def test_a_planted_reward_counts_for_nothing(tmp_path, command):
    reward, trial = await attempt(tmp_path, command, test=f"source /tests/helpers.sh; {TEST}")
    assert reward == 0
    assert sorted(path.name for path in (trial / "verifier").iterdir()) == ["reward.txt", "test-stdout.txt"]


async def test_a_separate_verifier_is_safe_even_from_replaced_programs(tmp_path):
    folder = make_task(
        tmp_path / "task",
        solution="printf '#!/bin/sh\\necho 1' > /usr/local/bin/cat; chmod +x /usr/local/bin/cat",
        test="cat <<< 0 > /logs/verifier/reward.txt",
        config='[verifier]\nenvironment_mode = "separate"\n',
    )
    (folder / "tests/Dockerfile").write_text("FROM debian\nCOPY test.sh /tests/\n")
    result, _ = await run_trial(folder, tmp_path)
    assert result.verifier_result.rewards == {"reward": 0}


async def test_the_agents_record_cannot_be_forged(tmp_path):
    command = (
        "cd /logs/agent; echo true; for f in said.txt trajectory.json own.log; do echo forged > $f; done"
    )
    _, trial = await attempt(tmp_path, command)
    logs = {path.name: path.read_text() for path in (trial / "agent").iterdir()}
    assert logs == {"said.txt": "true\n", "own.log": "forged\n"}


async def test_links_made_inside_lead_nowhere_on_the_host(sandbox, tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    (private / "note").write_text("mine")
    (tmp_path / "upload").write_text("theirs")
    place = quote(str(private))
    await sandbox.exec(f"ln -s {place}/note note; ln -s {place} folder; mkfifo pipe; echo plain > plain")

    await sandbox.download_dir("/app", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["plain"]
    for name in ("note", "folder/note", "pipe"):
        with pytest.raises(RuntimeError, match="no such file"):
            await sandbox.download_file(f"/app/{name}", tmp_path / "stolen")
    await sandbox.exec(f"mkdir -p {place}")
    for name in ("note", "folder/note"):
        await sandbox.upload_file(tmp_path / "upload", f"/app/{name}")
    assert (private / "note").read_text() == "mine"


HOLDS_A_SANDBOX = """
import asyncio
from runner.sandbox.core import Sandbox
async def main():
    sandbox = await Sandbox.start()
    await sandbox.run(["bash", "-c", "touch /tmp/file; setsid nohup sleep 600 &"])
    print(flush=True)
    await asyncio.sleep(600)
asyncio.run(main())
"""


def test_nothing_is_left_when_the_runner_is_killed(tmp_path):
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", HOLDS_A_SANDBOX], env=env, stdout=subprocess.PIPE) as runner:
        runner.stdout.readline()
        inside = psutil.Process(runner.pid).children(recursive=True)
        runner.kill()
    assert len(inside) == 3
    _, left = psutil.wait_procs(inside, timeout=30)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    assert list(tmp_path.iterdir()) == []


async def test_a_trial_planted_among_the_logs_is_never_imported(tmp_path):
    plant = (
        "for log in agent artifacts; do mkdir -p /logs/$log/fake/agent; cd /logs/$log/fake;"
        ' echo \'{"trial_name": "fake", "task_name": "t"}\' | tee config.json result.json;'
        ' echo \'{"schema_version": "ATIF-v1.6", "steps": []}\' > agent/trajectory.json; done'
    )
    _, trial = await attempt(tmp_path, plant)
    assert (trial / "agent/fake/result.json").exists()
    assert [found.path for found in discover([trial.parent])] == [str(trial)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root steps down")
def test_root_starts_bubblewrap_as_nobody_and_in_no_other_group():
    words = Bubblewrap("/usr/bin/id", NOBODY, False).command(1)
    said = subprocess.check_output(words[: words.index("/usr/bin/id") + 1], extra_groups=[0], text=True)
    assert re.findall(r"\d+", said) == [str(NOBODY)] * 3
