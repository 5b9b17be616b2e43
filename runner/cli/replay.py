import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from runner.cli.option_values import given
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, Network
from runner.cli.output import print_page, print_rows, say
from runner.cli.run_options import with_run_options
from store.records import UserError

if TYPE_CHECKING:
    from runner.replay.job import ReplayJob
    from store.db.database import Store

_SHOWN = 20


@with_run_options(
    {
        "n_tasks": "Only the first N, by name.",
        "concurrency": "At once. Default: one a core, and 4 sandboxes at most.",
    },
    all_controls=False,
    dry_run="n_tasks concurrency backend backend_options verifier_env allow_env allow_host_access "
    "timeout_multiplier",
)
def replay(
    names: Annotated[
        list[str], typer.Argument(metavar="JOB|TRIAL", help="Jobs or trials: names, ids or folders.")
    ],
    tasks: Annotated[
        list[str] | None,
        Option("--tasks", "--games", metavar="DIR", help="Where the tasks are. Our own trials know."),
    ] = None,
    last: Annotated[bool, Option("--last", help="Grade only the end state: a regrade.")] = False,
    solution: Annotated[
        bool, Option("--solution", help="Also run the reference solution, for the point of no return.")
    ] = False,
    network: Network = False,
    again: Annotated[bool, Option("--again", help="Also the trials that have been replayed.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would be replayed.")] = False,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
    *,
    flags: dict[str, Any],
) -> None:
    """Do a trial's calls again, and grade every step.

    They run in a sandbox, with no model. ALFWorld episodes go to the official engine, whose answers must
    equal the record.
    """
    from runner.batch.interrupts import run_to_the_end
    from runner.cli.progress import progress_bar
    from runner.importing import open_store
    from runner.planning.spec import make_spec
    from store.queries.batches import episodes_by_game
    from store.queries.replays import are_games, trials_meant

    if last and solution:
        raise UserError("The point of no return needs every state. Leave out --last or --solution.")
    store, cores = open_store(db), os.cpu_count() or 1
    n_tasks, concurrency = flags.get("n_tasks"), flags.get("concurrency")
    trial_ids = trials_meant(store, names)
    if are_games(store, trial_ids):
        if not (by_game := episodes_by_game(store, trial_ids)[:n_tasks]):
            raise UserError(f"{names[0]} holds no ALFWorld episode with a verdict.")
        if dry_run:
            return print_rows(("games", "episodes"), [(len(by_game), sum(map(len, by_game)))], format)
        return _confirm_games(store, by_game, Path(tasks[0]) if tasks else None, concurrency or cores, format)

    from runner.replay.job import ReplayJob, Request

    flags |= given(tasks=tasks, concurrency=concurrency or min(cores, 4))
    job = ReplayJob(store, make_spec(None, flags), Request(last, solution, network, again))

    async def work() -> None:
        await job.plan(trial_ids[:n_tasks])
        if kept := sum(bool(entry.replay) for entry in job.entries):
            say(f"Already replayed: {kept}. --again repeats them.")
        if job.waiting and not dry_run:
            with progress_bar("steps") as progress:
                await job.run(progress)

    run_to_the_end(work())
    _report(job, dry_run, format)


def _report(job: "ReplayJob", dry_run: bool, format: Format) -> None:
    from runner.replay import report
    from store.queries.trials import load_trial
    from tui.reports.replay import replay_card

    usable = [entry for entry in job.entries if not entry.problem]
    if len(job.entries) == len(usable) == 1 and format is Format.TABLE and not dry_run:
        print_page(list(replay_card(load_trial(job.store, usable[0].trial_id))))
    elif usable or format is not Format.TABLE:
        print_rows(*(report.plan_rows if dry_run else report.result_rows)(usable), format)
    for line in report.closing_lines(job.entries):
        say(line)
    if len(usable) < len(job.entries):
        raise typer.Exit(1)


def _confirm_games(
    store: "Store", by_game: list[list[int]], games: Path | None, at_once: int, format: Format
) -> None:
    from runner.batch.interrupts import run_to_the_end
    from runner.cli.progress import progress_bar
    from runner.suites.alfworld.engines import require_official
    from runner.suites.alfworld.replay import Replay

    require_official()
    done = Replay(store, games)
    with progress_bar("games") as progress:
        run_to_the_end(done.run(by_game, at_once, progress))
    for title, lines in ("differs", done.differences), ("not checked", done.unchecked):
        for line in lines[:_SHOWN]:
            say(f"{title}: {line}")
    counts = (done.games, done.episodes, done.commands, len(done.differences), len(done.unchecked))
    print_rows(("games", "episodes", "commands", "episodes_differing", "games_not_checked"), [counts], format)
    if done.differences or done.unchecked:
        raise typer.Exit(1)
