"""`runner export`."""

from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, JobOption, OutcomeOption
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
    trial: Annotated[
        list[str] | None, typer.Option("--trial", metavar="TRIAL", help="Only this trial.")
    ] = None,
    outcome: OutcomeOption = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only trials with this tag.")
    ] = None,
    task: Annotated[list[str] | None, typer.Option("--task", metavar="NAME", help="Only this task.")] = None,
    variant: Annotated[
        list[str] | None, typer.Option("--variant", metavar="NAME", help="Only this variant.")
    ] = None,
    mask: Annotated[bool, typer.Option(help="Hide strings that look like keys or passwords.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Write over files that are there.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write trials as ATIF, or one view of them as CSV or Parquet."""
    from rules.registry import tag_named
    from runner.cli.exporter import Export
    from runner.importing import open_store
    from store.db.selection import Selection
    from store.queries.names import find_jobs, find_trial

    store = open_store(db)
    selection = Selection(
        job_ids=tuple(find_jobs(store, job or ())),
        trial_ids=tuple(find_trial(store, name) for name in trial or ()),
        outcomes=tuple(outcome or ()),
        tags=tuple(name for text in tag or () for name in (text, tag_named(text))),
        tasks=tuple(task or ()),
        variants=tuple(variant or ()),
    )
    target = None if output is None or str(output) == "-" else output.expanduser()
    Export(store, selection, target, masked=mask, force=force).write(format, view)
