"""`runner show`."""

from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, TrialArgument
from runner.cli.output import print_report, say


def show(
    trial: TrialArgument,
    step: Annotated[int | None, typer.Option("--step", metavar="N", help="Only this step, in full.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Shorten no text.")] = False,
    digest: Annotated[
        bool, typer.Option("--digest", help="Only the verdict, findings, suspects and failing tests, masked.")
    ] = False,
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
    from rules.workspace import blind_spot
    from runner.importing import open_store
    from runner.reports.trial import check_step, trial_report, workspace_report
    from runner.workspace import write_workspace
    from store.queries.names import find_trial
    from store.queries.trials import load_trial

    store = open_store(db)
    stored = load_trial(store, find_trial(store, trial))
    if step is not None:
        check_step(stored, step)
    if into:
        say("\n".join(write_workspace(stored, step, into)))
    elif digest:
        from runner.reports.digest import digest_report

        print_report(digest_report(stored), format)
    elif workspace:
        if format is not Format.TABLE:
            say(blind_spot(stored.trial))
        print_report(workspace_report(stored, step), format)
    else:
        full = full or step is not None
        print_report(trial_report(stored, step), format, full=full)
        if format is Format.TABLE and stored.trial.steps and not full:
            say("\nLong texts are shortened. --step N and --full show them whole.")
