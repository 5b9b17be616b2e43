"""`runner show`."""

from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, TrialArgument


def show(
    trial: TrialArgument,
    step: Annotated[int | None, typer.Option("--step", metavar="N", help="Only this step, in full.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Shorten no text.")] = False,
    workspace: Annotated[
        bool, typer.Option("--workspace", help="The files at the end, or after --step.")
    ] = False,
    into: Annotated[
        Path | None,
        typer.Option("--into", metavar="DIR", help="Write the workspace's files into a new folder."),
    ] = None,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Print one trial: its verdict, its tags with their evidence, and its steps."""
    from runner.importing import open_store
    from runner.show import check_step, print_trial
    from runner.workspace import print_workspace, write_workspace
    from store.queries.names import find_trial
    from store.queries.trials import load_trial

    store = open_store(db)
    stored = load_trial(store, find_trial(store, trial))
    if step is not None:
        check_step(stored, step)
    if into:
        write_workspace(stored, step, into)
    elif workspace:
        print_workspace(stored, step, format)
    else:
        print_trial(stored, step, format, full=full)
