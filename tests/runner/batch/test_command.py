import json
import shutil
import subprocess
import sys

import pytest

from runner.batch.engine import STRIKES
from runner.importing import import_paths, open_store
from store.records import UserError
from tests.runner.batch.support import SOLVER, make_tasks, model, plan, query, run
from tests.runner.model_server import Failure, ModelServer, replies, say
from tests.runner.sandbox.support import make_task, needs_sandbox
from tests.runner.suites.alfworld.support import GAMES

pytestmark = needs_sandbox

NOP = {"agent": "nop"}
OUTCOMES = "select outcome, count(*) from trials where role = 'attempt' group by all order by all"


async def test_a_dead_server_stops_the_batch_and_the_same_command_finishes_it(tmp_path):
    make_tasks(tmp_path, 3)
    with ModelServer(replies(Failure(503))) as server:
        stopped = await run(tmp_path, settings=model(server), attempts=2, concurrency=1)
    assert (len(server.requests), len(stopped.missing())) == (STRIKES, 6)
    assert query(tmp_path, OUTCOMES) == [("errored", STRIKES)]

    with ModelServer(SOLVER) as server:
        await run(tmp_path, settings=model(server), attempts=2)
    assert query(tmp_path, OUTCOMES) == [("passed", 6)]
    assert len({request["seed"] for request in server.requests}) == 2

    # With nothing left to do, the server is not even needed.
    assert not (await run(tmp_path, settings=model(server), attempts=2)).missing()


async def test_what_cannot_run_costs_no_other_trial(tmp_path):
    tasks = make_tasks(tmp_path, 2)
    (tasks / "t1" / "task.toml").write_text("not = [toml")
    with ModelServer(SOLVER) as server:
        with ModelServer(None) as gone:
            pass
        both = {"up": model(server), "down": model(gone)}
        batch = await run(tmp_path, tasks=[str(tasks), str(tmp_path / "typo")], variants=both)
    assert query(tmp_path, "select task, variant, outcome from trials") == [("t0", "up", "passed")]
    for problem, cause in zip(batch.problems, ["t1", "typo", gone.url], strict=True):
        assert cause in problem
    assert not (await plan(tmp_path, exclude=["t1"], settings=NOP)).problems


async def test_a_changed_configuration_is_refused_but_more_attempts_are_not(tmp_path):
    tasks = make_tasks(tmp_path, 1)
    with ModelServer(SOLVER) as server, ModelServer(SOLVER, window=4096) as smaller:
        await run(tmp_path, job_name="a", settings=model(server))
        for settings, cause in [
            (model(server, temperature=0), "temperature was 0.7, now 0.0"),
            (model(server, max_rounds=3), "max_rounds was 50, now 3"),
            (model(smaller), "context window of tiny was 32768, now 4096"),
            (NOP, "nop is new"),
        ]:
            with pytest.raises(UserError, match=cause):
                await run(tmp_path, job_name="a", settings=settings, attempts=2)
        await run(tmp_path, job_name="a", settings=model(server), attempts=2)
        assert (len(server.requests), query(tmp_path, OUTCOMES)) == (4, [("passed", 2)])
        (tasks / "t0" / "instruction.md").write_text("Something else.")
        with pytest.raises(UserError, match="task t0"):
            await plan(tmp_path, job_name="a", settings=model(server))


async def test_what_was_deleted_and_run_again_does_not_count_twice(tmp_path, capsys):
    words = {"tasks": [str(GAMES)], "n_tasks": 2, "backend": None, "job_name": "a"}
    batch = await run(tmp_path, settings={"agent": "careful"}, **words)
    before = set(query(tmp_path, "select key from stored.trials"))
    shutil.rmtree(min(batch.plan.attempts))
    await run(tmp_path, settings={"agent": "careful"}, **words)
    after = set(query(tmp_path, "select key from stored.trials"))
    assert (len(after), len(after & before)) == (2, 1)
    assert "runner remove" not in capsys.readouterr().err

    shutil.rmtree(batch.plan.job.path)
    await run(tmp_path, settings={"agent": "credulous"}, **words)
    [(old,)] = query(tmp_path, "select distinct job_id from trials where agent = 'careful'")
    assert f"`runner remove {old} --yes`" in capsys.readouterr().err


async def test_a_folder_in_use_or_not_ours_is_left_alone(tmp_path):
    make_tasks(tmp_path, 1)
    with (
        (await plan(tmp_path, settings=NOP)).plan.job.held(),
        pytest.raises(UserError, match="Another runner"),
    ):
        await run(tmp_path, settings=NOP)
    with pytest.raises(UserError, match="no job of ours"):
        await run(tmp_path, settings=NOP, jobs_dir=tmp_path, job_name="tasks")


async def test_the_oracle_runs_first_and_once_for_each_task_version(tmp_path):
    make_tasks(tmp_path, 1)
    make_task(tmp_path / "tasks" / "broken", solution="true")
    with ModelServer(replies(say("Done."))) as server:
        await run(tmp_path, job_name="a", settings=model(server), oracle=True)
        await run(tmp_path, job_name="b", settings=model(server), oracle=True, skip_broken=True)
    rows = query(tmp_path, "select job, role, task from trials order by started_at")
    assert [role for _, role, _ in rows] == ["oracle", "oracle", "attempt", "attempt", "attempt"]
    assert rows[-1] == ("b", "attempt", "t0")
    tagged = (
        "select task from trials join tags using (trial_id) where tag = 'environment' and role = 'attempt'"
    )
    assert query(tmp_path, tagged) == [("broken",)]


async def test_the_tasks_that_failed_in_a_job(tmp_path):
    make_tasks(tmp_path, 1)
    make_task(tmp_path / "tasks" / "broken", solution="true")
    await run(tmp_path, job_name="a", settings={"agent": "oracle"})
    again = await plan(tmp_path, failed_in="a", settings=NOP)
    assert [attempt.task.name for attempt in again.plan.attempts.values()] == ["broken"]
    with pytest.raises(UserError, match="None of these tasks failed in a"):
        await plan(tmp_path, failed_in="a", include=["t0"], settings=NOP)


async def test_a_held_store_costs_nothing(tmp_path, db):
    make_tasks(tmp_path, 1)
    with ModelServer(replies(Failure(500))) as server:
        await run(tmp_path, settings=model(server))
    hold = f"import duckdb; held = duckdb.connect({str(db)!r}); print(flush=True); input()"
    with (
        subprocess.Popen([sys.executable, "-c", hold], stdin=-1, stdout=-1) as holder,
        ModelServer(SOLVER) as server,
    ):
        holder.stdout.readline()
        assert not (await run(tmp_path, settings=model(server))).missing()
        holder.communicate(b"\n")
    assert open_store(db).query(OUTCOMES) == [("passed", 1)]


async def test_importing_the_shards_gives_one_job(tmp_path):
    make_tasks(tmp_path, 3)
    for shard in ("1/2", "2/2"):
        await run(tmp_path, settings=NOP, shard=shard, job_name="night")
    store = open_store(tmp_path / "merged.duckdb", create=True)
    import_paths(store, [tmp_path / "jobs"])
    assert store.query("select job, count(distinct task), count(*) from trials group by job_id, job") == [
        ("night", 3, 3)
    ]


@pytest.mark.skipif(not shutil.which("tmux", path="/usr/bin"), reason="terminus-2 needs tmux")
async def test_terminus_runs_on_the_same_endpoint_with_the_same_sampling(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    make_tasks(tmp_path, 1)
    keys = [{"keystrokes": "touch /app/done; echo made\n", "duration": 0.5}]
    reply = say(json.dumps({"analysis": "", "plan": "", "commands": keys, "task_complete": True}))
    with ModelServer(replies(reply), models=["org/tiny"]) as server:
        await run(
            tmp_path, settings=model(server, agent="terminus-2", model="org/tiny", seed=4, thinking=False)
        )
    assert query(tmp_path, "select agent, model, reward from trials") == [("terminus-2", "org/tiny", 1)]
    sent = server.requests[0]
    assert (sent["seed"], sent["top_k"], sent["chat_template_kwargs"]) == (4, 0, {"enable_thinking": False})


async def test_each_stage_of_a_task_in_stages_is_recorded(tmp_path):
    task = make_task(tmp_path / "tasks" / "staged", config='[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n')
    for stage in "ab":
        (task / "steps" / stage).mkdir(parents=True)
        (task / "steps" / stage / "instruction.md").write_text(f"Stage {stage}.")
    with ModelServer(SOLVER) as server:
        await run(tmp_path, settings=model(server))
    assert query(tmp_path, "select reward, n_steps from trials") == [(1, 8)]


async def test_a_stage_that_its_server_let_run_out_of_time_is_not_scored(tmp_path):
    task = make_task(tmp_path / "tasks" / "staged", config='[[steps]]\nname = "a"\n')
    (task / "steps/a").mkdir(parents=True)
    (task / "steps/a/instruction.md").write_text("Stage a.")
    with ModelServer(replies(Failure(429, headers={"Retry-After": 50}))) as server:
        batch = await run(tmp_path, settings=model(server, retries=8, time_limit=8))
    assert (query(tmp_path, "select outcome from trials"), len(batch.missing())) == ([("errored",)], 1)


async def test_harbors_viewer_opens_our_jobs(tmp_path):
    # Slow to import, and every worker collects this file.
    from fastapi.testclient import TestClient
    from harbor.viewer.server import create_app

    make_tasks(tmp_path, 1)
    with ModelServer(SOLVER) as server:
        batch = await run(tmp_path, job_name="a", settings=model(server), oracle=True)
    viewer = TestClient(create_app(tmp_path / "jobs"))
    [job] = viewer.get("/api/jobs").json()["items"]
    assert (job["name"], job["n_completed_trials"], job["models"]) == ("a", 2, ["tiny"])
    [folder] = batch.plan.attempts
    assert len(viewer.get(f"/api/jobs/a/trials/{folder.name}/trajectory").json()["steps"]) == 4


async def test_the_rewards_of_stages_do_not_contradict_their_mean(tmp_path, runner):
    task = make_task(tmp_path / "tasks" / "staged", config='[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n')
    for stage, reward in ("a", 1), ("b", 0):
        (task / "steps" / stage / "tests").mkdir(parents=True)
        (task / "steps" / stage / "instruction.md").write_text(f"Stage {stage}.")
        (task / "steps" / stage / "tests/test.sh").write_text(f"echo {reward} > /logs/verifier/reward.txt")
    [trial] = (await run(tmp_path, settings=NOP)).plan.attempts
    shown = runner("show", trial).stdout
    assert "reward 0.5" in shown and "reward.txt" not in shown
