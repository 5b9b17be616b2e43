"""`runner report`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, JobsArgument
from runner.cli.output import say
from store.records import UserError


def report(
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="FILE.html, or FILE.md for the first page alone."
        ),
    ],
    jobs: JobsArgument = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="JOB", help="Add the comparison with this job or variant.")
    ] = None,
    max_mb: Annotated[
        float, typer.Option(min=0.1, metavar="N", help="Long texts are shortened to fit this size.")
    ] = 10,
    force: Annotated[bool, typer.Option("--force", help="Write over a file that is there.")] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write one masked file that a colleague can open offline."""
    gc.set_threshold(100_000)  # The pages are millions of objects, with no cycles.
    from runner.importing import open_store
    from runner.reports.web import first_page, scope_of, web_page
    from store.export.target import check_target, draft_of

    target, ending = output.expanduser(), output.suffix.lower()
    if ending not in (".html", ".htm", ".md"):
        raise UserError(f"{output} must end in .html, or in .md for the first page alone.")
    store = open_store(db)
    check_target(store, target, folder=False, force=force)
    scope = scope_of(store, jobs or [], baseline)
    pieces = [first_page(store, scope)] if ending == ".md" else web_page(store, scope, int(max_mb * 1e6))
    with draft_of(target.resolve()) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
    say(f"Wrote {output} ({target.stat().st_size / 1e6:.2f} MB), with secrets and home folders masked.")
