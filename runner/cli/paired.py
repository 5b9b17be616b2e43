from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option

from runner.cli import batch_options as shared
from runner.cli.batch_options import given, values
from runner.cli.controls import with_controls
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.experiment.design import Condition, Design, Operation
from store.records import UserError

_LONGEST_DELAY = 1000


@with_controls
def paired(
    tasks: Annotated[
        list[str], typer.Argument(metavar="TASKS", help="Folders of ALFWorld games or of Harbor tasks.")
    ],
    agent: Annotated[
        list[str] | None,
        Option("-a", "--agent", metavar="NAME", help="On games: react (the default), careful or credulous."),
    ] = None,
    model: Annotated[
        list[str] | None, Option("-m", "--model", metavar="NAME", help=shared.MODEL_HELP)
    ] = None,
    base_url: shared.BaseUrl = None,
    operations: Annotated[
        list[str] | None,
        Option(
            "--operation",
            metavar="A,B",
            help="refresh (the default), ablated, replan, rerun, placebo or all.",
        ),
    ] = None,
    conditions: Annotated[
        list[str] | None,
        Option("--condition", metavar="A,B", help="clean, stale-1, stale-2 or missing. Default: all."),
    ] = None,
    delays: Annotated[
        list[str] | None,
        Option("--delay", metavar="A,B", help="Actions between the fault and the fork. Default: 0,1,2,4."),
    ] = None,
    concurrency: shared.Concurrency = None,
    job_name: shared.JobName = None,
    jobs_dir: shared.JobsDir = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate the model calls, and run nothing.")] = False,
    include: shared.Include = None,
    exclude: shared.Exclude = None,
    n_tasks: shared.TaskCount = None,
    api_key_name: shared.ApiKeyName = None,
    temperature: Annotated[float | None, Option(metavar="X", help="Default: 0.")] = None,
    top_p: shared.TopP = None,
    max_tokens: shared.MaxTokens = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of every run. Default: one for each job.")] = None,
    thinking: shared.Thinking = None,
    request: shared.RequestFields = None,
    context_window: shared.ContextWindow = None,
    retries: shared.Retries = None,
    max_cost: shared.MaxCost = None,
    price: shared.Price = None,
    serve: shared.Serve = False,
    serve_args: shared.ServeArgs = None,
    max_rounds: shared.MaxRounds = None,
    time_limit: shared.TimeLimit = None,
    agent_options: shared.AgentOptions = None,
    backend: shared.Backend = None,
    backend_options: shared.BackendOptions = None,
    allow_env: shared.AllowEnv = None,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
    *,
    harbor_flags: dict[str, Any],
) -> None:
    """Measure whether a recovery rescues more runs than it harms.

    Each task runs undisturbed. Then one observation is falsified, and the run is continued twice from the
    same state: untouched, and with the operation. After an interruption, the same command runs only what
    is missing.
    """
    from runner.batch.interrupts import run_to_the_end
    from runner.batch.spec import make_spec

    if len(agent or ()) > 1 or len(model or ()) > 1:
        raise UserError("An experiment has one agent and one model. Give each a command of its own.")
    design = Design((), (), ()).widened(
        Design(
            _chosen("--condition", conditions, Condition, tuple(Condition)) or Design().conditions,
            _chosen("--delay", delays, _delay, Design().delays) or Design().delays,
            _chosen("--operation", operations, Operation, tuple(Operation)) or Design().operations,
        )
    )
    settings = given(
        agent=agent and agent[0], model=model and model[0], base_url=base_url, api_key_name=api_key_name,
        temperature=temperature, top_p=top_p, max_tokens=max_tokens, seed=seed, thinking=thinking,
        retries=retries, request=values(request, "--request"), context_window=context_window,
        max_rounds=max_rounds, time_limit=time_limit,
        price=shared.price_of(price),
    )  # fmt: skip
    flags = given(
        tasks=tasks, include=include, exclude=exclude, n_tasks=n_tasks, backend=backend,
        settings=settings | values(agent_options, "--ak"), backend_options=values(backend_options, "--ek"),
        serve=serve or None, serve_args=shared.words(serve_args), concurrency=concurrency, job_name=job_name,
        jobs_dir=jobs_dir, allow_env=allow_env,
        max_cost=max_cost,
    )  # fmt: skip
    spec = make_spec(None, flags | harbor_flags)

    async def work() -> bool:
        from runner.experiment.command import prepare

        experiment = await prepare(spec, design, db)
        if dry_run:
            experiment.print_estimate(format)
            return not experiment.problems
        return await experiment.run(db, format)

    if not run_to_the_end(work()):
        raise typer.Exit(1)


def _delay(word: str) -> int:
    if not 0 <= int(word) <= _LONGEST_DELAY:
        raise ValueError(word)
    return int(word)


def _chosen[T](
    flag: str, texts: list[str] | None, read: Callable[[str], T], every: tuple[T, ...]
) -> tuple[T, ...]:
    words = [word.strip() for text in texts or () for word in text.split(",")]
    try:
        return tuple(value for word in words for value in (every if word == "all" else [read(word)]))
    except ValueError:
        raise UserError(
            f"{flag} takes a list such as {','.join(map(str, every))}, not {','.join(words)}."
        ) from None
