"""`runner summary`."""

from typing import Annotated

import typer

from runner.cli.compare import REGRESSION_EXIT
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, JobOption, JobsArgument, Regraded
from runner.cli.output import print_report, say
from runner.reports.sections import Section


def summary(
    jobs: JobsArgument = None,
    job: JobOption = None,
    k: Annotated[
        int | None,
        typer.Option(
            "-k", min=1, metavar="N", help="The k of pass@k. Default: what most tasks have, up to 10."
        ),
    ] = None,
    show: Annotated[
        list[Section] | None,
        typer.Option(
            "--show", metavar="SECTION", help=f"Print this in full: {', '.join(Section)}. Repeatable."
        ),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Print every section.")] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            "--fail-on",
            metavar="NAME",
            help=f"Exit with {REGRESSION_EXIT} on doubted, or a finding such as environment. Repeatable.",
        ),
    ] = None,
    regraded: Regraded = False,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show the pass rates and what to fix first, on one screen."""
    from runner.importing import open_store
    from runner.reports.summary import summary_report
    from store.queries.names import find_jobs

    store = open_store(db)
    job_ids = find_jobs(store, [*(jobs or ()), *(job or ())])
    sections = list(Section) if full else [*(show or ()), *[Section.RATES] * bool(k or regraded)]
    report = summary_report(store, job_ids, k, sections, fail_on or (), regraded)
    print_report(report, format, recap=False)
    if report.objections:
        say("\n".join(report.objections))
        raise typer.Exit(REGRESSION_EXIT)
