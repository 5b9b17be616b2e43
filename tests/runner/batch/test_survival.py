"""The real command, killed."""

import json
import os
import random
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from tests.forkserver import INSTALLED, Forked
from tests.runner.batch.support import SOLVER, make_tasks, query, run
from tests.runner.model_server import HANG_UP, Failure, ModelServer
from tests.runner.sandbox.support import needs_sandbox

pytestmark = needs_sandbox

# Stands in for vLLM, which cannot run without a GPU: the loopback server, and a worker process.
VLLM = f"""
import json, os, subprocess, sys, time
sys.path.insert(0, {str(Path(__file__).parents[3])!r})
from tests.runner.model_server import ModelServer
from tests.runner.model_server import say
name = sys.argv[2]
if "huge" in name:
    print("(EngineCore pid=7) ERROR 01-01 [core.py:1] torch.OutOfMemoryError: CUDA out of memory", flush=True)
    sys.exit("RuntimeError: Engine core initialization failed. See root cause above.")
invariant = os.environ.get("VLLM_BATCH_INVARIANT")
worker = subprocess.Popen(["sleep", "300"])
pids = [os.getpid(), worker.pid]
print(json.dumps({{"argv": sys.argv[1:], "pids": pids, "invariant": invariant}}), flush=True)
def answer(request):
    if "frail" in name and "/app" in str(request):
        print("RuntimeError: CUDA error: an illegal memory access\\nINFO: Shutting down", flush=True)
        os._exit(3)
    if "slow" in name:
        print("asked", flush=True)
        time.sleep(300)
    return say("Done.")
ModelServer(answer, models=[name], port=int(sys.argv[-1])).serve_forever()
"""


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    program = tmp_path / "data/stepgrid/vllm/bin/vllm"
    program.parent.mkdir(parents=True)
    # A #! line could not hold every path to Python.
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", VLLM])} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def start(tmp_path, *words):
    (tmp_path / "temp").mkdir(exist_ok=True)
    return Forked(
        [INSTALLED, "batch", "tasks", "-e", "bubblewrap", "--no-oracle", *words],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path / "temp"), "STEPGRID_DB": "stepgrid.duckdb"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def end(batch, tmp_path, how):
    """Send the signal, and see that no process and no temporary file is left."""
    children = psutil.Process(batch.command_pid).children(recursive=True)
    batch.send_signal(how)
    _, said = batch.communicate()
    assert children and "Traceback" not in said
    assert batch.returncode == (-9 if how == signal.SIGKILL else 130)
    wait_until(lambda: all(map(gone, children)) and not any((tmp_path / "temp").iterdir()))


def test_killed_batches_on_a_flaky_server_end_with_each_trial_once(tmp_path):
    make_tasks(tmp_path, 3)
    chance, asked, allowed = random.Random(1), threading.Semaphore(0), threading.Semaphore(0)

    def flaky(request):
        allowed.acquire(timeout=90)  # So that no batch can finish before its signal comes.
        asked.release()
        return (
            chance.choice([Failure(500), Failure(429), HANG_UP])
            if chance.random() < 0.15
            else SOLVER(request)
        )

    with ModelServer(flaky) as server:
        words = ["-m", "tiny", "--base-url", server.url, "-k", "6", "-n", "3", "--format", "json"]
        for how in (signal.SIGKILL, signal.SIGINT):
            batch = start(tmp_path, *words)
            allowed.release(12)
            assert all(asked.acquire(timeout=90) for _ in range(12))
            end(batch, tmp_path, how)
        kept = query(tmp_path, "select key from stored.trials where outcome = 'passed'")
        allowed.release(1000)
        last = start(tmp_path, *words)
        [row] = json.loads(last.communicate()[0])
    assert (last.returncode, row["trials"], row["passed"]) == (0, 18, 18)
    assert query(tmp_path, "select outcome, count(*), count(distinct name) from trials group by all") == [
        ("passed", 18, 18)
    ]
    assert kept and set(kept) < set(query(tmp_path, "select key from stored.trials"))
    assert len(list(tmp_path.glob("jobs/*/*/"))) == 18


def test_a_served_model_does_not_outlive_a_killed_batch(tmp_path, vllm):
    make_tasks(tmp_path, 1)
    batch = start(tmp_path, "--serve", "-m", "Qwen3-slow")
    wait_until(lambda: any("asked" in log.read_text() for log in tmp_path.glob("jobs/*/vllm.log")))
    end(batch, tmp_path, signal.SIGKILL)


async def test_served_models_take_turns_and_one_that_cannot_start_costs_no_other(tmp_path, vllm):
    make_tasks(tmp_path, 1)
    batch = await run(tmp_path, serve=True, matrix={"model": ["Qwen3-huge", "Qwen/Qwen3-14B"]})
    assert query(tmp_path, "select model, outcome, context_window from trials") == [
        ("Qwen/Qwen3-14B", "failed", 32768)
    ]
    assert "CUDA out of memory" in batch.problems[0]
    started = json.loads((batch.plan.job.path / "vllm.log").read_text().splitlines()[2])
    assert " ".join(started["argv"]).startswith(
        "serve Qwen/Qwen3-14B --host 127.0.0.1 --enable-auto-tool-choice --tool-call-parser hermes "
        "--reasoning-parser qwen3 --port "
    )
    wait_until(
        lambda: not any(psutil.pid_exists(pid) and not gone(psutil.Process(pid)) for pid in started["pids"])
    )


async def test_no_setting_is_added_that_some_servers_cannot_start_with(tmp_path, vllm):
    make_tasks(tmp_path, 1)
    batch = await run(tmp_path, serve=True, settings={"model": "Qwen3-14B", "temperature": 0})
    assert json.loads((batch.plan.job.path / "vllm.log").read_text().splitlines()[0])["invariant"] is None


async def test_a_server_that_dies_at_work_is_quoted(tmp_path, vllm):
    make_tasks(tmp_path, 1)
    batch = await run(tmp_path, serve=True, settings={"model": "Qwen3-frail", "retries": 1})
    assert "ended with code 3: RuntimeError: CUDA error: an illegal memory access" in batch.problems[0]
    assert query(tmp_path, "select count(reward) from trials") == [(0,)]
