"""`runner export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import (
    DEFAULT_DB,
    DbOption,
    JobOption,
    OutcomeOption,
    TagOption,
    TaskOption,
    TrialOption,
    selection_of,
)
from store.export.choices import ExportFormat, View


def export(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="A file, or a folder for ATIF. Without it, stdout."
        ),
    ] = None,
    format: Annotated[
        ExportFormat | None,
        typer.Option("--format", help="Default: by PATH, which is a .csv, a .parquet, a .json or a folder."),
    ] = None,
    view: Annotated[
        View | None, typer.Option(help="The rows of a CSV or Parquet file. Default: trials.")
    ] = None,
    job: JobOption = None,
    trial: TrialOption = None,
    outcome: OutcomeOption = None,
    tag: TagOption = None,
    task: TaskOption = None,
    variant: Annotated[
        list[str] | None, typer.Option("--variant", metavar="NAME", help="Only this variant.")
    ] = None,
    mask: Annotated[bool, typer.Option(help="Hide strings that look like keys or passwords.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Write over files that are there.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write trials as ATIF, or one view of them as CSV or Parquet."""
    from runner.cli.exporter import Export
    from runner.importing import open_store

    store = open_store(db)
    selection = replace(selection_of(store, job, trial, outcome, tag, task), variants=tuple(variant or ()))
    target = None if output is None or str(output) == "-" else output.expanduser()
    Export(store, selection, target, masked=mask, force=force).write(format, view)
