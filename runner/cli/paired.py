from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option

from runner.cli.option_values import given
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.cli.progress import show_trials
from runner.cli.run_options import MODEL_HELP, OF_A_RUN, with_run_options
from runner.experiment.design import Condition, Design, Operation
from store.records import UserError

_LONGEST_DELAY = 1000


@with_run_options(
    {"temperature": "Default: 0.", "seed": "Of every run. Default: one for each job."},
    model="base_url",
    delays="concurrency job_name jobs_dir",
    dry_run=f"include exclude n_tasks {OF_A_RUN}",
)
def paired(
    tasks: Annotated[
        list[str], typer.Argument(metavar="TASKS", help="Folders of ALFWorld games or of Harbor tasks.")
    ],
    agent: Annotated[
        list[str] | None,
        Option("-a", "--agent", metavar="NAME", help="On games: react (the default), careful or credulous."),
    ] = None,
    model: Annotated[list[str] | None, Option("-m", "--model", metavar="NAME", help=MODEL_HELP)] = None,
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
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate the model calls, and run nothing.")] = False,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
    *,
    flags: dict[str, Any],
) -> None:
    """Measure whether a recovery rescues more runs than it harms.

    Each task runs undisturbed. Then one observation is falsified, and the run is continued twice from the
    same state: untouched, and with the operation. After an interruption, the same command runs only what
    is missing.
    """
    from runner.batch.interrupts import run_to_the_end
    from runner.planning.spec import make_spec

    if len(agent or ()) > 1 or len(model or ()) > 1:
        raise UserError("An experiment has one agent and one model. Give each a command of its own.")
    design = Design(
        _chosen("--condition", conditions, Condition, tuple(Condition)) or Design().conditions,
        _chosen("--delay", delays, _delay, Design().delays) or Design().delays,
        _chosen("--operation", operations, Operation, tuple(Operation)) or Design().operations,
    )
    design = design.widened(design)  # In order, and each value once.
    settings = given(agent=agent and agent[0], model=model and model[0])
    spec = make_spec(None, flags | given(tasks=tasks, settings=settings | flags.get("settings", {})))

    async def work() -> bool:
        from runner.branching.paired import prepare
        from runner.cli.paired_report import print_estimate, print_result

        experiment = await prepare(spec, design, db)
        if dry_run:
            print_estimate(experiment, format)
            return not experiment.problems
        return print_result(experiment, await experiment.run(db, show_trials), db, format)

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
