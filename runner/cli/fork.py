from typing import Annotated, Any

import typer
from typer import Option

from runner.cli.option_values import given, price_of
from runner.cli.options import (
    DEFAULT_DB,
    ApiKeyName,
    DbOption,
    Format,
    FormatOption,
    Network,
    Price,
    TrialArgument,
)
from runner.cli.output import say
from runner.cli.progress import show_trials
from runner.cli.run_options import with_run_options
from runner.experiment.design import Operation
from store.records import UserError


@with_run_options(
    {
        "max_tokens": "Another limit on one reply.",
        "max_rounds": "Another limit on replies.",
        "time_limit": "Another time limit.",
        "temperature": "Another temperature.",
        "thinking": "Turn thinking on or off.",
        "backend": "The back end. Default: the trial's.",
    },
    base_model="max_tokens max_rounds time_limit temperature thinking agent_options",
    api_key_name="max_cost",
    network="backend backend_options concurrency job_name jobs_dir allow_env",
)
def fork(
    trial: TrialArgument,
    step: Annotated[
        int | None, Option(metavar="N", help="The last step that both branches keep. Default: the last.")
    ] = None,
    times: Annotated[
        int, Option("-k", "--n-attempts", metavar="N", min=1, max=1000, help="How many pairs.")
    ] = 1,
    operation: Annotated[Operation | None, Option(help="What the harness does at the fork.")] = None,
    message: Annotated[str | None, Option(metavar="TEXT", help="What the user says at the fork.")] = None,
    model: Annotated[
        str | None, Option("-m", "--model", metavar="NAME", help="Another model takes over.")
    ] = None,
    model_url: Annotated[
        str | None,
        Option(metavar="URL", help="That model's server. Default: its provider, or the trial's server."),
    ] = None,
    base_model: Annotated[
        str | None,
        Option(metavar="NAME", help="In another agent's trial, the untouched branch's model. Default: -m."),
    ] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="Where the trial's model is served now.")
    ] = None,
    api_key_name: ApiKeyName = None,
    price: Price = None,
    task: Annotated[
        str | None, Option("--task", "--tasks", metavar="PATH", help="Where the task or game is now.")
    ] = None,
    network: Network = False,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
    *,
    flags: dict[str, Any],
) -> None:
    """Go on from one step of a trial with a change, beside an untouched continuation.

    The change is any mix of an operation, a message, another model and other limits. With none, the two
    branches differ only by chance. From another agent's trial, stepgrid's agent goes on in both.
    """
    from runner.batch.interrupts import run_to_the_end
    from runner.branching.fork import WhatIf, fork_trial
    from runner.cli.paired_report import print_pairs
    from runner.importing import open_store
    from runner.planning.spec import make_spec
    from store.queries.names import find_trial
    from store.queries.trials import load_trial

    if model_url and not model:
        raise UserError("--model-url goes with -m. If the trial's own server has moved, use --base-url.")
    if message is not None and not message.strip():
        raise UserError("--message is empty. Leave it out to fork without one.")
    settings = given(model=model, base_url=model_url) | flags.get("settings", {})
    flags |= given(tasks=[task] if task else None, settings=settings, attempts=times)
    spec = make_spec(None, flags)
    server = given(base_url=base_url, api_key_name=api_key_name, price=price_of(price))
    what_if = WhatIf(step, operation, message, spec.settings, server, base_model, network)
    store = open_store(db)
    source = load_trial(store, find_trial(store, trial)).trial
    job, made = run_to_the_end(fork_trial(source, what_if, spec, db, show_trials))
    print_pairs(db, job, format)
    if made < times:
        say(f"Pairs missing: {times - made}, which the same command tries again.")
        raise typer.Exit(1)
