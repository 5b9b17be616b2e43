"""Our jobs under Harbor's own commands, and Harbor's options under ours."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runner.cli.batch_report import print_results
from runner.cli.options import Format
from store.records import UserError
from tests.runner.batch.support import SOLVER, make_tasks, model, plan, query, run
from tests.runner.model_server import ModelServer
from tests.runner.sandbox.support import DOCKERFILE, make_task, needs_sandbox

pytestmark = needs_sandbox

NOP = {"agent": "nop"}


def harbor_resume(job):
    command = [Path(sys.executable).with_name("harbor"), "job", "resume", "-p", job]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"COLUMNS": "300"})


def read(path):
    return json.loads(path.read_text())


async def test_harbor_finishes_our_job_and_we_take_its_trials(tmp_path):
    make_tasks(tmp_path, 2)
    flags = {"oracle": True, "job_name": "a", "controls": {"timeout_multiplier": 2}}
    with ModelServer(SOLVER) as moved:
        await run(tmp_path, settings=model(moved, seed=5), **flags)
    with ModelServer(SOLVER) as server:
        flags |= {"settings": model(server, seed=5), "attempts": 2}
        batch = await run(tmp_path, **flags)
        job = batch.plan.job.path
        assert len(read(job / "lock.json")["trials"]) == read(job / "result.json")["n_total_trials"] == 6
        shutil.rmtree([*batch.plan.attempts][-1])
        server.requests.clear()
        done = harbor_resume(job)
        assert done.returncode == 0, done.stderr
        assert [request["seed"] for request in server.requests] == [6, 6]

    for _ in range(2):
        again = await run(tmp_path, **flags)
        assert (again.ran, again.missing()) == (0, {})
    attempts = "select variant, count(*), sum(reward) from trials where role = 'attempt' group by all"
    assert query(tmp_path, attempts) == [("tiny", 4, 4)]


async def test_harbor_refuses_a_job_that_it_would_run_differently(tmp_path):
    make_tasks(tmp_path, 2)
    with ModelServer(SOLVER) as server:
        batch = await run(tmp_path, settings=model(server), attempts=3, shard="1/3")
    done = harbor_resume(batch.plan.job.path)
    assert done.returncode and "resume_this_job_with_runner_batch" in done.stdout + done.stderr


async def test_a_dataset_is_referred_to_and_only_its_chosen_tasks_are_downloaded(tmp_path, monkeypatch):
    cache = tmp_path / "home/.cache/harbor/tasks"
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("harbor.tasks.client.TASK_CACHE_DIR", cache)
    repository = make_tasks(tmp_path, 3)
    script = (
        "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm tasks; git rev-parse HEAD"
    )
    commit = subprocess.check_output(script, shell=True, cwd=repository, text=True).strip()
    source = {"git_url": repository.as_uri(), "git_commit_id": commit}
    tasks = [{"name": name, "path": name, **source} for name in ("t0", "t1", "t2")]
    entry = {"name": "big", "version": "1.0", "description": "", "tasks": tasks}
    (registry := tmp_path / "registry.json").write_text(json.dumps([entry]))

    flags = {"tasks": [], "datasets": ["big@1.0"], "registry": str(registry), "exclude": ["t0"], "n_tasks": 1}
    batch = await run(tmp_path, settings=NOP, attempts=2, **flags)
    assert [folder.name for folder in cache.glob("*/*")] == ["t1"]
    job, trial = batch.plan.job.path, min(batch.plan.attempts)
    config = read(job / "config.json")
    [dataset] = config["datasets"]
    assert (dataset["name"], dataset["version"], dataset["task_names"]) == ("big", "1.0", ["t1"])
    assert (config["n_attempts"], len(config["agents"]), config["tasks"]) == (2, 1, [])
    assert read(trial / "lock.json")["task"]["git_commit_id"] == commit
    shutil.rmtree(trial)
    done = harbor_resume(job)
    assert done.returncode == 0, done.stderr
    assert len(list(job.glob("*/result.json"))) == 2


def test_harbors_controls_reach_the_trial_and_hold_the_job(tmp_path, runner):
    config = "[agent]\ntimeout_sec = 100\n[environment]\ngpus = 1\n"
    test = '[ "$MODE" = strict ] && echo 1 > /logs/verifier/reward.txt'
    task = make_task(tmp_path / "task", config=config, test=test)
    words = ["batch", task, "-a", "oracle", "-e", "bubblewrap", "-o", tmp_path / "jobs", "--job-name", "a"]
    words += ["--override-gpus", 0, "--override-memory-mb", 900, "--force-build", "--ve", "MODE=strict"]
    runner(*words, "--agent-timeout-multiplier", 2.5)
    [trial] = tmp_path.glob("jobs/a/*/")
    result = read(trial / "result.json")
    environment = result["config"]["environment"]
    assert (environment["force_build"], environment["override_memory_mb"]) == (True, 900)
    assert result["verifier_result"]["rewards"] == {"reward": 1}
    assert read(trial / "stepgrid.json")["time_limit_s"] == 250
    refused = runner(*words, "--agent-timeout-multiplier", 3, ok=False)
    assert "--agent-timeout-multiplier was 2.5, now 3.0" in refused.stderr


async def test_tasks_that_cannot_run_are_named_and_never_started(tmp_path, capsys):
    tasks = make_tasks(tmp_path, 1)
    server = '[[environment.mcp_servers]]\nname = "a"\ntransport = "stdio"\ncommand = "a"\n'
    make_task(tasks / "mcp", config=server)
    make_task(tasks / "skilled", config='[environment]\nskills_dir = "/skills"\n')
    make_task(tasks / "gpu", config="[environment]\ngpus = 1\n")
    make_task(tasks / "compose", files={"docker-compose.yaml": "services: {}"})
    with ModelServer(SOLVER) as served:
        batch = await run(tmp_path, settings=model(served), matrix={"agent": ["stepgrid", "nop"]})
    for problem, cause in zip(batch.problems, ["compose: ", "GPU", "MCP servers", "skills"], strict=True):
        assert cause in problem
    ran = "select agent, list(task order by task) from trials where reward >= 0 group by all order by all"
    assert query(tmp_path, ran) == [("nop", ["mcp", "skilled", "t0"]), ("stepgrid", ["t0"])]
    print_results(batch, Format.TABLE)
    assert "Still to run" not in capsys.readouterr().err
    with pytest.raises(UserError, match="gpu: left out"):
        await plan(tmp_path, settings=NOP, include=["gpu"])


async def test_a_failed_build_is_not_still_to_run(tmp_path, capsys):
    make_tasks(tmp_path, 1, dockerfile=DOCKERFILE + "RUN false\n")
    print_results(await run(tmp_path, settings=NOP), Format.TABLE)
    assert "Still to run" not in capsys.readouterr().err
