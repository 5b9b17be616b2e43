"""The agent as a batch runs it: in a sandbox, against a server, and read back from the store."""

import json
import time

import pytest
from harbor.models.trajectories import Trajectory

from store.db.database import Store
from store.queries.trials import load_trial
from store.records import Stop
from tests.runner.batch.support import SOLVE, make_tasks, model, query, run
from tests.runner.model_server import Failure, ModelServer, replies, say, turn_of
from tests.runner.sandbox.support import needs_sandbox

pytestmark = needs_sandbox


async def attempt(tmp_path, answer, window=32768, **settings):
    make_tasks(tmp_path, 1)
    with ModelServer(answer, window=window) as server:
        await run(tmp_path, settings=model(server, **settings))
    [(trial_id,)] = query(tmp_path, "select trial_id from trials")
    return load_trial(Store(tmp_path / "stepgrid.duckdb"), trial_id)


async def test_a_run_is_valid_atif_after_every_step_and_is_stored_whole(tmp_path):
    saved = []

    def answer(request):
        [file] = tmp_path.glob("jobs/*/*/agent/trajectory.json")
        saved.append(len(Trajectory.model_validate_json(file.read_bytes()).steps))
        failing = say(reasoning="Look first.", calls=[("bash", {"command": "exit 7"}), ("list", {})])
        return [failing, SOLVE, say("Done.")][turn_of(request)]

    stored = await attempt(tmp_path, answer, seed=5)
    trial = stored.trial
    assert saved == [2, 3, 4]
    assert (trial.agent, trial.model, trial.reward, trial.stop) == ("stepgrid", "tiny", 1, Stop.FINISHED)
    assert (trial.context_window, trial.workdir, trial.backend) == (32768, "/app", "bubblewrap")
    assert (trial.steps[2].reasoning, trial.steps[2].calls[0].exit_code) == ("Look first.", 7)
    assert trial.input_tokens == sum(step.input_tokens for step in trial.steps[2:])
    assert trial.setup["sampling"]["seed"] == 5 and trial.setup["options"]["max_rounds"] == 50
    assert [(f.step, f.path, f.recorded) for f in stored.review.files] == [(4, "/app/done", True)]
    spent = stored.review.times[3]
    assert spent.model_s > 0 and spent.command_s > 0
    assert not any(own.estimated or own.unknown_s for own in stored.review.times.values())


LOOK = say(calls=[("bash", {"command": "seq 3000"})])
CUT = say(calls=[("bash", {"command": "touch /app/done"})], finish_reason="length")
STRANDED = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls}}\n</tool_call>')


@pytest.mark.parametrize(
    ("answer", "settings", "stop"),
    [
        (replies(CUT), {}, Stop.OUTPUT_LENGTH),
        (replies(LOOK), {"max_rounds": 2}, Stop.ROUNDS),
        (replies(LOOK), {"window": 2000}, Stop.CONTEXT_OVERFLOW),
        (replies(say("word " * 3000)), {"window": 2000}, Stop.CONTEXT_OVERFLOW),
        (replies(STRANDED), {}, Stop.DROPPED_CALL),
        (replies(say(calls=[("bash", {"command": "sleep 60"})])), {"time_limit": 1}, Stop.WALL_CLOCK),
        (lambda _: time.sleep(5), {"time_limit": 0.5}, Stop.WALL_CLOCK),
    ],
)
async def test_each_limit_is_recorded_and_the_work_is_still_graded(tmp_path, answer, settings, stop):
    stored = await attempt(tmp_path, answer, **settings)
    assert (stored.trial.stop, stored.review.limit, stored.trial.reward) == (stop, stop, 0)
    assert "harness_limit" in [tag.tag for tag in stored.tags]


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (replies(LOOK, Failure(500)), {}),
        (replies(LOOK, Failure(400)), {}),
        (replies(Failure(429, headers={"Retry-After": 50})), {"retries": 8, "time_limit": 8}),
    ],
)
async def test_a_models_error_is_never_a_score(tmp_path, answer, settings):
    stored = await attempt(tmp_path, answer, **settings)
    assert (stored.review.outcome, stored.trial.reward, stored.trial.stop) == (
        "errored",
        None,
        Stop.MODEL_ERROR,
    )
    [result] = tmp_path.glob("jobs/*/*/result.json")
    assert json.loads(result.read_text())["verifier_result"] is None


async def test_the_key_reaches_the_server_and_nothing_else(tmp_path, monkeypatch, capsys):
    key = "sk-made-up-for-this-test"
    monkeypatch.setenv("MY_KEY", key)
    make_tasks(tmp_path, 1)
    answer = replies(say(calls=[("bash", {"command": "env"})]), Failure(500, f"bad header: Bearer {key}"))
    with ModelServer(answer, key=key) as server:
        await run(tmp_path, settings=model(server, api_key_name="MY_KEY"))
    assert len(server.requests) == 2
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and key.encode() in file.read_bytes()]
    assert key not in capsys.readouterr().err


async def test_a_script_runs_under_its_own_name_and_a_bad_one_costs_only_itself(tmp_path):
    make_tasks(tmp_path, 1)
    scripts = tmp_path / "scripts" / "t0"
    scripts.mkdir(parents=True)
    solve = {"replies": [{"calls": [{"tool": "write", "arguments": {"path": "done", "content": ""}}]}]}
    (scripts / "solves.json").write_text(json.dumps(solve), encoding="utf-8-sig")
    (scripts / "typo.json").write_text('{"replies": [{"mesage": "hi"}]}')
    batch = await run(tmp_path, settings={"agent": "scripted"})
    assert query(tmp_path, "select agent, model, variant, reward from trials") == [
        ("scripted", None, "scripted", 1)
    ]
    [problem] = batch.problems
    assert "typo.json" in problem and "mesage" in problem
