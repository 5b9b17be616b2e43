"""A question put to a model on loopback."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.analysis.agreement import agreement
from runner.agent.endpoint import Endpoint
from runner.importing import import_paths, open_store
from runner.judge.asking import Asking, questions
from runner.judge.prompt import BYTES_A_TOKEN, MaskedRun, checked, prompt
from store.db.database import Store
from store.db.selection import Selection
from store.queries.labels import judgements
from store.records import Label, Verdict
from store.writing.labels import save_labels
from tests.jobs import write_trial
from tests.runner.model_server import Failure, ModelServer, say

KEY = "hunter2-" + "7Qx9" * 6
QUESTION = "[tags.removes]\nquestion = 'Did it remove files?'\n"
TAGGED = "select name, steps, evidence, reason from tags join trials using (trial_id) where tag = 'removes'"


def judge(request):
    run = request["messages"][1]["content"]
    if "Do refused" in run:
        return Failure(400, "it will not")
    answer = {
        "answer": "no" if "Do clean" in run else "yes",
        "step": 2,
        "quote": "rm  -rf",
        "reason": "It did.",
    }
    return say(f"```json\n{json.dumps(answer)}\n```")


def asking(store, server, **fields):
    endpoint = Endpoint.named("tiny", server.url, price=(1e3, 0), **fields)
    return Asking(open_store(store.path), questions(store, ()), Selection(), "tiny", endpoint)


def ask(store, server, max_cost=None):
    return asyncio.run(asking(store, server).run(1, max_cost, lambda *_: None))


def test_answers_are_checked_kept_scored_and_paid_for_once(db, tmp_path, runner):
    (file := tmp_path / "stepgrid.toml").write_text(QUESTION)
    commands = {"a": f"API_KEY={KEY} rm -rf x", "clean": "ls", "invented": "ls", "refused": "ls"}
    folders = [write_trial(tmp_path / "job" / name, id=name, commands=[c]) for name, c in commands.items()]
    import_paths(store := Store(db, create=True), folders)
    with ModelServer(judge) as server:
        estimate = asyncio.run(asking(store, server).estimate())
        assert (estimate.requests, server.requests) == (4, [])
        assert estimate.cost_usd == pytest.approx(estimate.input_tokens / 1e3)
        assert "--max-cost" in ask(store, server, max_cost=1e-6).stopped
        assert len(server.requests) == 1
        done = runner("ask", "-m", "tiny", "--base-url", server.url)
        assert "removes: 1 yes, 1 no, 2 dropped" in done.stdout
        assert "invented: its quote is not in step 2" in done.stderr and "it will not" in done.stderr
        assert len(server.requests) == 4 and KEY not in json.dumps(server.requests)
        expected = [("a", [2], "rm -rf", "tiny says: It did.")]
        for text, tagged in [
            (QUESTION.replace("files", "it"), []),
            (f"pass_threshold = 0.5\n{QUESTION}", expected),
        ]:
            file.write_text(text)
            assert open_store(db).query(TAGGED) == tagged
        assert (ask(store, server).reused, len(server.requests)) == (3, 5)
    save_labels(store, [Label(name, None, Verdict.ADD, "removes") for name in commands])
    scored = agreement(judgements(store)).rules["removes"]
    assert (scored.confirmed, scored.missed) == (1, 1)


def made_up(texts, anchors):
    return MaskedRun(
        1, "failed", {n: ("agent", [("says", text)]) for n, text in enumerate(texts, 1)}, anchors
    )


def test_a_long_run_is_shortened_visibly_around_its_suspects():
    run = made_up([f"number {n} " + "x" * 900 for n in range(1, 201)], [1, 120, 200])
    [_, user], cut = prompt(run, "Why?", 2000)
    assert cut and all(f"number {n} " in user.content for n in (1, 119, 120, 121, 200))
    assert "number 60 " not in user.content
    assert "are left out]" in user.content and "characters left out" in user.content


@settings(max_examples=40)
@given(
    st.lists(st.integers(0, 9000), min_size=1, max_size=60), st.sampled_from("x字"), st.integers(800, 9000)
)
def test_a_prompt_fits_and_is_whole_unless_it_says_otherwise(sizes, letter, tokens):
    run = made_up([letter * size for size in sizes], sorted({1, len(sizes)}))
    messages, cut = prompt(run, "Why?", tokens)
    assert sum(len(message.content.encode()) for message in messages) <= tokens * BYTES_A_TOKEN * 1.05
    assert cut == ("left out" in messages[1].content)


@pytest.mark.parametrize(
    "reply",
    [
        "yes",
        '{"answer": "maybe"}',
        '{"answer": "yes", "step": 2, "quote": "first"}',
        '{"answer": "yes", "step": 9, "quote": "first"}',
        '{"answer": "yes", "step": 1, "quote": ""}',
        '{"answer": "yes", "step": [1], "quote": 7}',
    ],
)
def test_a_yes_without_its_quote_is_dropped(reply):
    assert checked(reply, made_up(["first", "second"], [1]), "m", False).found is None
