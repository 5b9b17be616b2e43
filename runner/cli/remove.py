from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption
from runner.cli.output import say


def remove(
    jobs: Annotated[list[str], typer.Argument(metavar="JOB", help="A job's name, id or folder.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Also if the store holds the only copy.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Take jobs out of the store. Their folders and labels are kept."""
    from pathlib import Path

    from runner.importing import catch_up, open_store
    from store.names import find_job
    from store.records import UserError
    from store.saving import remove_jobs
    from store.selection import among

    store = open_store(db)
    job_ids = [find_job(store, job) for job in jobs]
    paths = store.query(f"select path from stored.trials where {among('job_id', job_ids)}")
    gone = sum(not Path(path).exists() for (path,) in paths)
    if gone and not yes:
        raise UserError(
            f"The files of {gone} of these trials are gone, so the store holds the only copy. Add --yes."
        )
    removed = remove_jobs(store, job_ids)
    catch_up(store)
    say(f"Removed {removed:,} trial{'s' * (removed != 1)}.")
