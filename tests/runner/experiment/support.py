"""A stand-in for a model, and reading an experiment back from its store."""

import asyncio

from runner.suites.alfworld.players import act, command_of
from runner.suites.alfworld.rule_agents import Credulous
from store.db.database import Store
from store.queries.trials import load_trials
from store.records import Source, Step
from tests.runner.model_server import say


def credulous_model(request):
    """The rule agent behind a chat endpoint, so that its every turn is a request."""
    steps = []
    for message in request["messages"][1:]:
        if message["role"] == "assistant":
            steps.append(Step(0, Source.AGENT, calls=[act(message["content"].partition("Action: ")[2])]))
        elif not steps:
            steps.append(Step(0, Source.USER, message["content"]))
        else:
            observation, *told = message["content"].split("\n\n")
            steps[-1].calls[0].output = observation.removeprefix("Observation: ")
            steps += [Step(0, Source.USER, text) for text in told]
    reply = asyncio.run(Credulous("move {o} to {r}").reply(steps))
    return say(f"Thought: on.\nAction: {command_of(reply.calls[0]) if reply.calls else 'look'}")


def effects(db, where="true"):
    return dict(Store(db).query(f"select effect, count(*) from pairs where {where} group by all"))


def pairs(db):
    """Each pair's fork, baseline and treated branch."""
    store = Store(db)
    ids = [trial_id for (trial_id,) in store.query("select trial_id from trials")]
    trials = {stored.trial_id: stored.trial for stored in load_trials(store, ids)}
    rows = store.query("select baseline_id, treated_id from pairs order by task, condition, delay, operation")
    return [(trials[treated].fork, trials[baseline], trials[treated]) for baseline, treated in rows]
