"""`runner compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Regraded
from runner.cli.output import print_report, say
from store.records import UserError

REGRESSION_EXIT = 3


class Style(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def compare(
    a: Annotated[
        str | None,
        typer.Argument(metavar="A", help="The baseline: JOB, VARIANT or JOB:VARIANT. Alone, an experiment."),
    ] = None,
    b: Annotated[
        str | None, typer.Argument(metavar="B", help="The job or variant to judge against A.")
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read the pairs from a CSV file, with no store.")
    ] = None,
    operation: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this operation of an experiment.")
    ] = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help=f"Exit with {REGRESSION_EXIT} if B is worse beyond chance, or too incomplete to tell.",
        ),
    ] = False,
    regraded: Regraded = False,
    format: Annotated[
        Style, typer.Option("--format", help="How to print the result. csv prints the pairs themselves.")
    ] = Style.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Is B better than A? Count rescues and harms between two jobs or variants, or in an experiment."""
    if (a is None) == (pairs is None):
        raise UserError("Give two jobs or variants, or one experiment, or --pairs FILE.")
    if operation is not None and (pairs or b is not None):
        raise UserError("--operation applies to an experiment in the store: runner compare EXPERIMENT.")
    if regraded and b is None:
        raise UserError("--regraded applies to two jobs or variants: runner compare A B.")

    from runner.reports import compare as reports

    if pairs:
        report = reports.pairs_file_report(pairs)
    else:
        from runner.importing import open_store
        from runner.reports.naming import find_experiment

        assert a is not None
        store = open_store(db)
        if b is None:
            report = reports.experiment_report(store, find_experiment(store, a), operation)
        else:
            report = reports.comparison_report(store, a, b, regraded=regraded)
    print_report(report, format)
    if report.objections and fail_on_regression:
        for objection in report.objections:
            say(objection)
        raise typer.Exit(REGRESSION_EXIT)
