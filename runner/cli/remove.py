from typing import Annotated

import typer

from rules.analysis.formats import counted
from runner.cli.options import DEFAULT_DB, DbOption
from runner.cli.output import say


def remove(
    jobs: Annotated[list[str], typer.Argument(metavar="JOB", help="A job's name, id or folder.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Also if the store holds the only copy.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Take jobs out of the store. Their folders and labels are kept."""
    from runner.importing import catch_up, open_store
    from runner.importing.copies import only_copies
    from store.queries.names import find_job
    from store.records import UserError
    from store.writing.saving import remove_jobs

    store = open_store(db)
    job_ids = [find_job(store, job) for job in jobs]
    if not yes and (count := only_copies(store, job_ids)):
        raise UserError(
            f"The files of {count:,} of these trials are gone, damaged or written over, "
            "so the store holds the only copy. Add --yes."
        )
    removed = remove_jobs(store, job_ids)
    catch_up(store)
    say(f"Removed {counted(removed, 'trial')}.")
