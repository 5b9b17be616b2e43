"""`runner summary`."""

from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, JobOption
from runner.cli.output import print_report


def summary(
    jobs: Annotated[
        list[str] | None,
        typer.Argument(metavar="JOB", help="Only these jobs: names, ids or folders.", show_default=False),
    ] = None,
    job: JobOption = None,
    k: Annotated[
        int | None,
        typer.Option(
            "-k", min=1, metavar="N", help="The k of pass@k. Default: what most tasks have, up to 10."
        ),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="List every job, however many there are.")] = False,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show pass rates, coverage, cost and the commonest failures, by job and variant."""
    from runner.importing import open_store
    from runner.reports.summary import summary_report
    from store.queries.names import find_jobs

    store = open_store(db)
    job_ids = find_jobs(store, [*(jobs or ()), *(job or ())])
    report = summary_report(store, job_ids, k, brief=format is Format.TABLE and not full)
    print_report(report, format, recap=False)
