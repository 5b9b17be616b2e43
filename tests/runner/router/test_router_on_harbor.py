import json

from rules.analysis.router.features import NAMES, features
from rules.analysis.router.model import Models, Policies, Router, Term, Thresholds, Training, Weights
from runner.experiment import wording
from store.db.database import Store
from store.queries.trials import load_trials
from tests.runner.model_server import ModelServer, say, turn_of
from tests.runner.sandbox.support import make_task, needs_sandbox

pytestmark = needs_sandbox


def wary_router():
    """Refreshes once a result has nothing in common with its command."""
    terms = {n: Term(p_err=-40 * (n == "least_agreement"), p0=0, p1=0, mean=0.1, scale=1) for n in NAMES}
    return Router(
        clean_harm_limit=0.02,
        policies=Policies(cir=Thresholds(p_err=0.9), anomaly=None, matched=None),
        models=Models(harm_weight=2, intercepts=Weights(p_err=0, p0=0, p1=0), features=terms),
        training=Training(experiment="made up", actors=["stepgrid · tiny"], delays=[1], tasks={"x": None}),
    )


def answer(request):
    """Gives up after a missing result, unless it is shown that the file is there."""
    seen, turn = json.dumps(request["messages"]), turn_of(request)
    lost = wording.UNAVAILABLE in seen and "notes (" not in seen
    if turn > 3 or (turn == 3 and lost):
        return say("That is all.")
    command = "touch done" if turn == 3 else f"echo one more line {turn} | tee -a notes"
    return say(calls=[("bash", {"command": command})])


def test_the_router_refreshes_once_in_a_sandbox_and_says_why(runner, db, tmp_path):
    task, router = make_task(tmp_path / "tasks" / "t"), wary_router()
    (tmp_path / "wary.json").write_text(router.model_dump_json())
    with ModelServer(answer) as server:
        words = ("batch", task, "-m", "tiny", "--base-url", server.url, "-e", "bubblewrap", "--no-oracle")
        runner(*words, "--router", "none", "--router", "wary.json", "--fault", "missing")
    trials = {stored.trial.variant: stored.trial for stored in load_trials(Store(db), [1, 2])}
    assert {name: trial.reward for name, trial in trials.items()} == {"no-router": 0, "wary": 1}
    steps = trials["wary"].steps
    decisions = {step.number: step.notes["router"] for step in steps if "router" in step.notes}
    assert {number: note["refresh"] for number, note in decisions.items()} == {3: False, 4: True}
    assert [step.number for step in steps if "operation" in step.notes] == [5]
    # What was computed live is what a fit would compute from the store.
    assert all(note == router.judge(features(steps[:n], 50)) for n, note in decisions.items())
    assert trials["wary"].setup["router"] == {"file": "wary.json", "sha256": router.digest}
    assert trials["no-router"].setup["fault"] == {"condition": "missing", "action": 2}


def test_an_agent_that_cannot_be_refreshed_is_refused(runner, tmp_path):
    task = make_task(tmp_path / "tasks" / "t")
    (tmp_path / "wary.json").write_text(wary_router().model_dump_json())
    done = runner("batch", task, "-a", "terminus-2", "-e", "bubblewrap", "--router", "wary.json", ok=False)
    assert "terminus-2 cannot take a router" in done.stderr
