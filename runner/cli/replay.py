import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.cli.output import print_rows, say
from store.records import UserError

_SHOWN = 20


def replay(
    job: Annotated[
        str, typer.Argument(metavar="JOB", help="A job of ALFWorld episodes: its name, id or folder.")
    ],
    games: Annotated[
        Path | None, Option(metavar="DIR", help="Where the games are. Default: where they were played.")
    ] = None,
    n_tasks: Annotated[
        int | None, Option("-l", "--n-tasks", metavar="N", min=1, help="Only the first N games, by name.")
    ] = None,
    concurrency: Annotated[
        int | None,
        Option("-n", "--n-concurrent", metavar="N", min=1, help="Games at once. Default: one a core."),
    ] = None,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
) -> None:
    """Confirm recorded ALFWorld episodes on the official engine.

    Every command is sent again, and every answer and verdict must equal the record. No model is asked.
    """
    from runner.batch.interrupts import run_to_the_end
    from runner.cli.progress import progress_bar
    from runner.importing import open_store
    from runner.suites.alfworld.engines import require_official
    from runner.suites.alfworld.replay import Replay
    from store.queries.experiments import episodes_by_game
    from store.queries.names import find_job

    store = open_store(db)
    by_game = episodes_by_game(store, find_job(store, job))[:n_tasks]
    if not by_game:
        raise UserError(f"{job} holds no ALFWorld episode with a verdict.")
    require_official()
    done = Replay(store, games)
    with progress_bar("games") as progress:
        run_to_the_end(done.run(by_game, concurrency or os.cpu_count() or 1, progress))
    for title, lines in ("differs", done.differences), ("not checked", done.unchecked):
        for line in lines[:_SHOWN]:
            say(f"{title}: {line}")
    counts = (done.games, done.episodes, done.commands, len(done.differences), len(done.unchecked))
    print_rows(("games", "episodes", "commands", "episodes_differing", "games_not_checked"), [counts], format)
    if done.differences or done.unchecked:
        raise typer.Exit(1)
