"""Batches against stand-ins for hosted providers and for vLLM. No real provider is contacted."""

import json
import shutil
import time

import pytest

from runner.agent import outages
from runner.batch.engine import STRIKES
from runner.cli.batch_report import print_results
from runner.cli.options import Format
from store.records import UserError
from tests.runner.batch.support import SOLVE, SOLVER, make_tasks, model, query, run
from tests.runner.experiment.support import pairs
from tests.runner.model_server import Failure, ModelServer, replies, say
from tests.runner.providers import CACHED, SIGNATURE, Provider, key_of
from tests.runner.sandbox.support import needs_sandbox

pytestmark = needs_sandbox

CLAUDE, ROUTED = "anthropic/claude-opus-4-7", "openrouter/acme/new-model"
OUTCOMES = "select outcome, count(*) from trials group by all order by all"
needs_tmux = pytest.mark.skipif(not shutil.which("tmux", path="/usr/bin"), reason="terminus-2 needs tmux")
KEYS = [{"keystrokes": "touch /app/done\n", "duration": 0.5}]
TERMINUS_SOLVES = json.dumps({"analysis": "", "plan": "", "commands": KEYS, "task_complete": True})


def holding(folder, text):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


async def test_a_hosted_trial_records_its_requests_and_cost_and_can_be_forked(
    tmp_path, monkeypatch, runner, db
):
    make_tasks(tmp_path, 1)
    with Provider("anthropic", monkeypatch) as provider:
        [folder] = (await run(tmp_path, settings={"model": CLAUDE})).plan.attempts
        [(name, reward, window, cost)] = query(
            tmp_path, "select model, reward, context_window, cost_usd from trials"
        )
        runner("fork", folder, "--step", 3, "-m", "anthropic/claude-opus-4-7", "--max-tokens", 500)
    assert (name, reward, window, cost) == ("claude-opus-4-7", 1, 1_000_000, pytest.approx(2 * 0.0048))
    result = json.loads((folder / "result.json").read_text())
    assert result["agent_result"]["n_cache_tokens"] == 2 * CACHED
    assert result["agent_info"]["model_info"]["provider"] == "anthropic"
    [(_, baseline, treated)] = pairs(db)
    assert [t.steps[-1].notes["request"]["sent"]["max_tokens"] for t in (baseline, treated)] == [32_768, 500]
    assert SIGNATURE in json.dumps(provider.requests[-1])
    assert not holding(tmp_path, key_of("anthropic")) and not provider.foreign_keys()


@needs_tmux
@pytest.mark.parametrize(
    "name",
    [
        "openai/gpt-5",
        CLAUDE,
        "gemini/gemini-3-flash-preview",
        ROUTED,
        "together/acme/new-model",
        "ollama/tiny:1b",
    ],
)
async def test_terminus_reaches_a_provider_by_its_name(tmp_path, monkeypatch, name):
    make_tasks(tmp_path, 1)
    with Provider(name.partition("/")[0], monkeypatch, TERMINUS_SOLVES) as provider:
        await run(tmp_path, settings={"agent": "terminus-2", "model": name})
    assert query(tmp_path, "select model, reward, exception from trials") == [
        (name.partition("/")[2], 1, None)
    ]
    priced = not name.startswith(("together", "ollama"))
    assert query(tmp_path, "select cost_usd > 0 from trials") == [(priced or None,)]
    assert not holding(tmp_path, key_of(provider.name)) and not provider.foreign_keys()


@needs_tmux
async def test_terminus_stops_at_a_revoked_key_and_does_not_record_it(tmp_path, monkeypatch):
    make_tasks(tmp_path, 2)
    revoked = (401, {"error": {"message": f"Revoked: {key_of('openrouter')}"}})
    with Provider("openrouter", monkeypatch) as provider:
        provider.instead = lambda _: revoked if len(provider.requests) > 1 else None
        batch = await run(tmp_path, settings={"agent": "terminus-2", "model": ROUTED}, concurrency=1)
    assert (query(tmp_path, OUTCOMES), len(batch.missing())) == ([("errored", 1)], 2)
    assert not holding(tmp_path, key_of("openrouter"))


SLEEPS = say(json.dumps({"analysis": "", "plan": "", "commands": [{"keystrokes": "\n", "duration": 60}]}))


@needs_tmux
@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (replies(Failure(503)), ("errored", "model_error")),
        (lambda _: time.sleep(30), ("errored", "model_error")),
        (replies(SLEEPS), ("failed", "wall_clock")),
    ],
)
async def test_a_time_out_of_terminus_is_scored_unless_its_server_failed_or_hung(
    tmp_path, monkeypatch, answer, ending
):
    monkeypatch.setattr(outages, "SHORTEST_HANG_S", 1)
    make_tasks(tmp_path, 1)
    with ModelServer(answer) as server:
        batch = await run(tmp_path, settings=model(server, agent="terminus-2", time_limit=8, max_tokens=60))
    assert query(tmp_path, "select outcome, limit_hit from trials") == [ending]
    assert len(batch.missing()) == (ending[0] == "errored")


async def test_the_spending_limit_stops_a_batch_scores_no_cut_trial_and_can_be_raised(
    tmp_path, monkeypatch, capsys
):
    make_tasks(tmp_path, 3)
    flags = {"settings": {"model": ROUTED}, "concurrency": 1}
    with Provider("openrouter", monkeypatch) as provider:
        # Each reply costs $0.25: the test request, two for the first trial, and one for the second.
        print_results(await run(tmp_path, max_cost=1, **flags), Format.CSV)
        assert (len(provider.requests), query(tmp_path, OUTCOMES)) == (4, [("errored", 1), ("passed", 1)])
        said = capsys.readouterr().err
        assert "spent $1.00" in said and "higher --max-cost" in said and "Still to run: 2" in said
        with pytest.raises(UserError, match="higher --max-cost"):
            await run(tmp_path, max_cost=1, **flags)
        assert len(provider.requests) == 4
        batch = await run(tmp_path, max_cost=5, **flags)
    assert (query(tmp_path, OUTCOMES), batch.budget.spent) == ([("passed", 3)], 9 * 0.25)


@needs_tmux
async def test_terminus_is_charged_when_a_trial_ends(tmp_path, monkeypatch):
    make_tasks(tmp_path, 2)
    with Provider("openrouter", monkeypatch, TERMINUS_SOLVES):
        settings = {"agent": "terminus-2", "model": ROUTED}
        batch = await run(tmp_path, settings=settings, concurrency=1, max_cost=0.5)
    assert (batch.budget.spent, len(batch.missing())) == (0.75, 1)


async def test_an_unknown_price_is_not_zero(tmp_path):
    make_tasks(tmp_path, 1)
    with ModelServer(SOLVER) as server:
        with pytest.raises(UserError, match=r"price of tiny is unknown.*--price"):
            await run(tmp_path, settings=model(server), max_cost=1)
        await run(tmp_path, settings=model(server), job_name="a")
        await run(tmp_path, settings=model(server, price=[1, 10]), max_cost=1, job_name="b")
    unknown, (read, written, cost) = query(
        tmp_path, "select input_tokens, output_tokens, cost_usd from trials order by job"
    )
    assert (unknown[2], cost) == (None, pytest.approx((read + 10 * written) / 1e6))


async def test_a_refused_test_request_starts_nothing(tmp_path):
    make_tasks(tmp_path, 1)
    with ModelServer(SOLVER) as server, pytest.raises(UserError, match="Unknown parameter"):
        server.probe = lambda _: Failure(400, "Unknown parameter: min_p")
        await run(tmp_path, settings=model(server), oracle=True)
    assert (len(server.probes), server.requests, list(tmp_path.glob("jobs/*"))) == (1, [], [])


@pytest.mark.parametrize(("status", "tried"), [(402, 1), (400, STRIKES)])
async def test_a_lasting_refusal_stops_a_running_batch_in_the_servers_words(tmp_path, capsys, status, tried):
    make_tasks(tmp_path, 1)
    with ModelServer(replies(SOLVE, Failure(status, "Not like that"))) as server:
        batch = await run(tmp_path, settings=model(server), attempts=5, concurrency=1)
    assert (query(tmp_path, OUTCOMES), len(batch.missing())) == ([("errored", tried)], 5)
    assert "Not like that" in capsys.readouterr().err.partition("Stopping early")[2]


async def test_a_filtered_trial_is_neither_scored_nor_run_again(tmp_path):
    make_tasks(tmp_path, 1)
    with ModelServer(replies(say("", finish_reason="content_filter"))) as server:
        batch = await run(tmp_path, settings=model(server))
    assert (query(tmp_path, OUTCOMES), batch.missing()) == ([("errored", 1)], {})


async def test_a_small_window_fits_the_reply_and_a_task_that_cannot_fit_is_not_scored(tmp_path):
    tasks = make_tasks(tmp_path, 2)
    (tasks / "t1" / "instruction.md").write_text("word " * 9000)
    with ModelServer(SOLVER, window=8192) as server:
        await run(tmp_path, settings=model(server))
    assert query(tmp_path, "select outcome from trials order by task") == [("passed",), ("errored",)]
